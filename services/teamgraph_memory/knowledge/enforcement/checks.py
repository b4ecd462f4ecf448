"""Matches a rule's globs and patterns against added lines. RE2 matches in linear time, whatever the pattern."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, Literal

import re2

from teamgraph_contracts.operations.enforcement import Finding
from teamgraph_core.errors import Invalid
from teamgraph_core.excerpts import one_line
from teamgraph_core.paths import nfc, require_usable_globs, selected
from teamgraph_memory.knowledge.enforcement.diffs import AddedLines
from teamgraph_memory.knowledge.model.records import Rule
from teamgraph_memory.persistence.ids import digest

TRAILER = "Addresses"
_NEEDS_LINE_BY_LINE = re.compile(r"\\[Az]|\(\?[a-zA-Z]*-")
_selected = lru_cache(maxsize=10_000)(selected)
"""Cached, because many rules share their globs."""


def validate_check(paths: Sequence[str], forbid: str, require: str) -> None:
    """Raise Invalid for a check that cannot work, since it would pass or block every change."""
    for name, pattern in (("forbid", forbid), ("require", require)):
        try:
            if pattern and all(_compile(pattern).search(line) for line in (b"", b"x")):
                raise Invalid(f"{name}: {pattern!r} matches every line.")
        except re2.error as error:
            cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
            raise Invalid(
                f"{name}: {pattern!r} is not an RE2 pattern ({cause}). RE2 has no lookaround or backreferences."
            ) from None
        if "\n" in pattern or re.search(r"(?<![\\^])\\n(?![^\[]*\])", pattern):
            raise Invalid(f"{name}: a pattern is held against one line at a time, so it cannot match a line break.")
    require_usable_globs("paths", paths)
    if paths and all(glob.startswith("!") for glob in paths):
        raise Invalid("paths: these only exclude. Put `**` first to select all other files.")


def matches_path(rule: Rule, path: str) -> bool:
    return not rule.paths or _selected(path, tuple(rule.paths))


def find_breaches(rules: Iterable[Rule], added: AddedLines) -> Iterator[Finding]:
    files = [(path, lines, _encode("\n".join(text for _, text in lines))) for path, lines in added.items() if lines]
    for rule in (rule for rule in rules if rule.has_check):
        for path, lines, whole in (file for file in files if matches_path(rule, file[0])):
            for number, text in _matching_lines(rule.forbid, lines, whole) if rule.forbid else ():
                yield _finding(rule, "forbidden", path, number, text.strip(), f"This line matches `{rule.forbid}`.")
            if rule.require and whole.strip() and not any(_matching_lines(rule.require, lines, whole)):
                first = next((number for number, text in lines if text.strip()), lines[0][0])
                yield _finding(
                    rule, "missing", path, first, "", f"No line added to this file matches `{rule.require}`."
                )


def unaddressed_finding(rule: Rule, paths: Sequence[str]) -> Finding:
    problem = (
        "It has no automatic check, so say how this change keeps to it, in a commit message or the pull request: "
        f"`{TRAILER}: {rule.id} <reason>`."
    )
    return _finding(rule, "unaddressed", paths[0], 1, "\n".join(paths), problem)


def _finding(
    rule: Rule, kind: Literal["forbidden", "missing", "unaddressed"], path: str, line: int, text: str, problem: str
) -> Finding:
    raised = f", raised {rule.repeat_count} times" if rule.is_repeated else ""
    return Finding(
        id=digest("\n".join([rule.id, kind, path, text]))[:10],
        kind=kind,
        gate=rule.is_gate,
        path=path,
        line=line,
        rule_id=rule.id,
        title=rule.title,
        source_name=rule.asked_by,
        repeat_count=rule.repeat_count,
        message=f'"{one_line(rule.title)}" ({rule.id}, asked for by {rule.asked_by}{raised}). {problem}',
    )


def _matching_lines(pattern: str, lines: Sequence[tuple[int, str]], whole: bytes) -> Iterator[tuple[int, str]]:
    # Nearly every file is clean, and one search of all its lines is far quicker than one for each.
    if _NEEDS_LINE_BY_LINE.search(pattern) or _compile(f"(?m){pattern}").search(whole):
        yield from (line for line in lines if _compile(pattern).search(_encode(line[1])))


def _encode(text: str) -> bytes:
    """Encode a pattern or a line for RE2, both in one Unicode form."""
    return nfc(text).encode(errors="replace")


@lru_cache(maxsize=20_000)
def _compile(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    return re2.compile(_encode(pattern), options)
