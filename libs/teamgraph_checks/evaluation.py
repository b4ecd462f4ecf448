"""Holds a change against rules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from teamgraph_checks import lines
from teamgraph_checks.breaches import breach
from teamgraph_checks.change import Change
from teamgraph_checks.kinds import KINDS
from teamgraph_checks.scope import Scope
from teamgraph_contracts.operations.enforcement import Breach, EnforcedRule


def evaluate(rules: Sequence[EnforcedRule], change: Change) -> list[Breach]:
    """Return the breaches of every check but those of the kinds `run` and `ask`. Waivers are not applied.

    The rules must have passed `proof.validate_rule`.
    """
    return list(dict.fromkeys(_breaches(rules, _reading_once(change))))


def _breaches(rules: Sequence[EnforcedRule], change: Change) -> Iterator[Breach]:
    # Rules with the same globs share a scope, and so the work of selecting its files.
    scope = cache(partial(Scope, change, memo={}))
    for rule in rules:
        if rule.forbid or rule.require:
            hits = lines.find_own(rule.forbid, rule.require, scope(tuple(rule.paths), ()))
            yield from (breach(rule, "line", hit) for hit in hits)
        for check in (check for check in rule.checks if check.kind in KINDS):
            for hit in KINDS[check.kind].find(check, scope(tuple(rule.paths), tuple(check.paths))):
                yield breach(rule, check.kind, hit)


def _reading_once(change: Change) -> Change:
    files = [replace(file, new_text=cache(file.new_text), old_text=cache(file.old_text)) for file in change.files]
    return replace(change, files=files, read_file=cache(change.read_file))
