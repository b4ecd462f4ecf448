"""A rule's checks, as the tools and `teamgraph.toml` state them. `teamgraph_checks` proves and runs them."""

import contextlib
import json
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, ValidationInfo, model_validator

from teamgraph_contracts.models import Request, is_incoming
from teamgraph_core.redaction import redact

CheckKind = Literal["line", "code", "import", "together", "frozen", "command", "commit", "run", "ask"]


class _Keys(NamedTuple):
    one_of: tuple[str, ...]
    """At least one of these is needed."""
    optional: tuple[str, ...] = ()


_MAX_ENTRIES = 100
_MAX_PATTERN_CHARS = 2000
_COMMON_KEYS = ("kind", "paths", "bad", "good")
_KEYS: dict[CheckKind, _Keys] = {
    "line": _Keys(("forbid", "require"), ("when",)),
    "code": _Keys(("forbid",), ("language",)),
    "import": _Keys(("forbid",)),
    "together": _Keys(("needs",)),
    "frozen": _Keys((), ("unless",)),
    "command": _Keys(("forbid",), ("instead",)),
    "commit": _Keys(("forbid", "require")),
    "run": _Keys(("command",)),
    "ask": _Keys(("question",), ("blocks",)),
}


def _reject_secret(pattern: str, info: ValidationInfo) -> str:
    # Redacting a pattern would silently change what it matches.
    if is_incoming(info) and redact(pattern) != pattern:
        raise ValueError("holds what looks like a secret. Describe its shape instead, as in `ghp_[A-Za-z0-9]{36}`")
    return pattern


def _parsed_list(given: Any) -> list[Any] | None:
    """Return the list that a value is, or holds as JSON text. The regex `[123]` is no list of patterns."""
    if isinstance(given, str):
        with contextlib.suppress(ValueError, RecursionError):
            parsed = json.loads(given)
            if isinstance(parsed, list) and all(isinstance(item, str | dict) for item in parsed):
                return parsed
    return given if isinstance(given, list) else None


def _reject_list(given: Any) -> Any:
    # `Request` turns a list into JSON text, which as a regex is a set of characters that nearly every line has.
    if _parsed_list(given) is not None:
        raise ValueError("give one regex. Join alternatives with `|`, and give a check for each that must match")
    return given


def _join_alternatives(given: Any) -> Any:
    """Join a list of regexes into one that matches where any of them does."""
    if (entries := _parsed_list(given)) is None:
        return given
    if not all(isinstance(entry, str) for entry in entries):
        raise ValueError("give a regex or a list of them. An ast-grep rule belongs in a check of kind code")
    # A flag such as `(?i)` holds to the end of its group.
    return "|".join(f"(?:{entry})" if "(?" in entry else entry for entry in entries)


def _forbid_entries(given: Any, info: ValidationInfo) -> list[Any]:
    """Take one entry for a list of it."""
    if (entries := _parsed_list(given)) is None:
        entries = [given] if given else []
    if len(entries) > _MAX_ENTRIES:
        raise ValueError(f"give at most {_MAX_ENTRIES} entries")
    for entry in entries:
        if not (entry and isinstance(entry, str | dict)) or len(str(entry)) > _MAX_PATTERN_CHARS:
            raise ValueError(f"give a text of 1 to {_MAX_PATTERN_CHARS} characters, or a list of such texts")
        _reject_secret(str(entry), info)
    return entries


Pattern = Annotated[str, StringConstraints(max_length=_MAX_PATTERN_CHARS), AfterValidator(_reject_secret)]
OnePattern = Annotated[Pattern, BeforeValidator(_reject_list)]
AnyPattern = Annotated[Pattern, BeforeValidator(_join_alternatives)]
"""A regex, or a list of which any may match."""
Globs = Annotated[list[Annotated[str, StringConstraints(min_length=1, max_length=200)]], Field(max_length=100)]
_Example = Annotated[str, StringConstraints(max_length=10_000)]


class RuleCheck(Request):
    """One check. Which keys it takes depends on its kind."""

    kind: CheckKind
    paths: Globs = []
    """Narrows the rule's own `paths` for this check."""
    # `str` is named only so that `Request` leaves a text as it is. The value is always a list.
    forbid: Annotated[list[str | dict[str, Any]] | str, BeforeValidator(_forbid_entries)] = []
    """One or several regexes, ast-grep patterns or rules, packages or path globs, or starts of commands."""
    require: OnePattern = ""
    """A regex that a line of each changed file, or each commit message, must match."""
    when: OnePattern = ""
    """Only files that gain a line which matches this regex need one that matches `require`."""
    language: Annotated[str, Field(max_length=40)] = ""
    """The language of a `code` check, such as `python` or `typescript`."""
    needs: Globs = []
    """A change to `paths` must also touch one of these."""
    unless: Globs = []
    """At the gate, frozen files may change together with one of these."""
    instead: Annotated[str, Field(max_length=500)] = ""
    """What the agent is told to run in place of a forbidden command."""
    command: Annotated[str, Field(max_length=64)] = ""
    """The name of an entry of `[commands]`."""
    question: Annotated[str, Field(max_length=2000)] = ""
    """What the experts' model is asked about the diff."""
    blocks: bool = False
    """Whether the model's answer may block a change. Only a person can set this."""
    bad: _Example | list[_Example] = ""
    """An example that the check must catch: a file's text, a command, a commit message, or a list of changed paths."""
    good: _Example | list[_Example] = ""
    """An example that the check must let pass."""

    @model_validator(mode="after")
    def _match_keys_to_kind(self) -> Self:
        keys, given = _KEYS[self.kind], self.stated().keys()
        if stray := sorted(given - {*_COMMON_KEYS, *keys.one_of, *keys.optional}):
            accepted = ", ".join([*keys.one_of, *keys.optional, *_COMMON_KEYS[1:]])
            raise ValueError(f"a check of kind {self.kind} has no {stray[0]}. Accepted: {accepted}")
        if keys.one_of and given.isdisjoint(keys.one_of):
            raise ValueError(f"a check of kind {self.kind} needs {' or '.join(keys.one_of)}")
        if self.kind != "code" and len(self.forbidden) < len(self.forbid):
            raise ValueError("forbid: only a check of kind code takes an ast-grep rule. Give text")
        return self

    @property
    def forbidden(self) -> list[str]:
        """Return the entries of `forbid` that are text, which all are but in a `code` check."""
        return [entry for entry in self.forbid if isinstance(entry, str)]

    def stated(self) -> dict[str, Any]:
        """Return the keys that have a value, which is the form to store and to show."""
        return self.model_dump(mode="json", exclude_defaults=True)


Checks = Annotated[list[RuleCheck], Field(max_length=20)]
