"""Refuses a check that cannot work, or that does not tell its own examples apart."""

import json
from collections.abc import Sequence

from teamgraph_checks.breaches import Hit
from teamgraph_checks.kinds import KINDS
from teamgraph_checks.patterns import validate_pattern
from teamgraph_checks.scope import Scope, validate_globs
from teamgraph_contracts.checks import RuleCheck
from teamgraph_core.errors import Invalid

_KINDS_WITH_PATHS_AS_EXAMPLES = ("together", "frozen")


def validate_rule(place: str, paths: Sequence[str], forbid: str, require: str, checks: Sequence[RuleCheck]) -> None:
    """Raise Invalid for the first fault, naming its place, as in `rules.migrations.checks.0.needs`.

    `place` is the rule's own, and is empty where its keys stand at the top of a request.
    """
    prefix = f"{place}." if place else ""
    for key, pattern in (("forbid", forbid), ("require", require)):
        if pattern:
            validate_pattern(f"{prefix}{key}", pattern)
    validate_globs(f"{prefix}paths", paths)
    for index, check in enumerate(checks):
        _validate_check(f"{prefix}checks.{index}", check, paths)


def _validate_check(place: str, check: RuleCheck, rule_paths: Sequence[str]) -> None:
    validate_globs(f"{place}.paths", check.paths)
    if check.kind == "run" and (check.bad or check.good):
        key = "bad" if check.bad else "good"
        raise Invalid(f"{place}.{key}: a check of kind run takes no example, since its command judges the checkout.")
    if check.kind not in KINDS:
        return
    KINDS[check.kind].validate(place, check, check.paths or rule_paths)
    for where, text in _examples(f"{place}.bad", check, check.bad):
        if not _try_example(where, check, rule_paths, text):
            raise Invalid(f"{where}: the check lets this example pass, and should catch it.{_hint(check)}")
    for where, text in _examples(f"{place}.good", check, check.good):
        if hits := _try_example(where, check, rule_paths, text):
            raise Invalid(f"{where}: the check catches this example, and should let it pass. {_describe(hits[0])}")


def _examples(place: str, check: RuleCheck, given: str | list[str]) -> list[tuple[str, str]]:
    """Return each example with its place. A list holds several, unless it is the paths of one change."""
    if not given:
        return []
    if isinstance(given, str):
        return [(place, given)]
    if check.kind in _KINDS_WITH_PATHS_AS_EXAMPLES:
        return [(place, json.dumps(given))]
    return [(f"{place}.{index}", text) for index, text in enumerate(given)]


def _try_example(place: str, check: RuleCheck, rule_paths: Sequence[str], text: str) -> list[Hit]:
    kind = KINDS[check.kind]
    try:
        change = kind.example(check, check.paths or rule_paths, text)
    except Invalid as error:
        raise Invalid(f"{place}: {error.message}") from None
    # Any other example has no path of its own, and stands for one that the globs select.
    has_paths = check.kind in _KINDS_WITH_PATHS_AS_EXAMPLES
    hits = list(kind.find(check, Scope(change, tuple(rule_paths), tuple(check.paths)) if has_paths else Scope(change)))
    for hit in hits:
        if hit.kind == "unchecked":
            raise Invalid(f"{place}: the check could not run on this example. {hit.problem}")
    return hits


def _hint(check: RuleCheck) -> str:
    if check.kind in _KINDS_WITH_PATHS_AS_EXAMPLES:
        return " An example lists the paths of one change, and `paths` must select one of them."
    return ""


def _describe(hit: Hit) -> str:
    return f"Line {hit.line}: {hit.problem}" if hit.line > 1 else hit.problem
