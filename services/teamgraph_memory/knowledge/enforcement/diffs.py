"""The lines that a change adds, from a unified diff or from proposed edits.

Diffs are read here because unidiff refuses git's header for a path that holds " b/", and leaves paths quoted.
"""

import codecs
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from teamgraph_contracts.operations.enforcement import Check, Edit
from teamgraph_core.errors import Invalid

AddedLines = dict[str, list[tuple[int, str]]]
"""For each changed path, the number and text of each added line."""

_HUNK = re.compile(r"@@ -\d{1,9}(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_WITHOUT_HUNKS = re.compile(r'(?:rename|copy) to (.+)|Binary files .+ and ("?b/.+) differ')
_PREFIX = re.compile(r"^[abciow]/")
_NO_FILE = "/dev/null"
_LINE_END = re.compile(r"\r\n?|\n")


def added_lines(change: Check) -> AddedLines:
    """Return the added lines. Raises Invalid for a truncated or malformed diff, which must not pass as clean."""
    added = _from_diff(change.diff)
    for edit in change.edits:
        added.setdefault(edit.path, []).extend(_from_edit(edit))
    return added


def _from_edit(edit: Edit) -> list[tuple[int, str]]:
    old, new = (_LINE_END.split(text.removeprefix("\ufeff")) for text in (edit.old_text, edit.new_text))
    return _without_moved(enumerate(new, edit.first_line), Counter(old))


def _without_moved(lines: Iterable[tuple[int, str]], removed: Counter[str]) -> list[tuple[int, str]]:
    """Drop the lines that only move within their file, or get another line ending."""
    new = []
    for number, line in lines:
        removed[line] -= 1
        if removed[line] < 0:
            new.append((number, line))
    return new


def _from_diff(diff: str) -> AddedLines:
    added: AddedLines = {}
    lines = (line.removesuffix("\r") for line in diff.removeprefix("\ufeff").removesuffix("\n").split("\n"))
    removed: defaultdict[str, Counter[str]] = defaultdict(Counter)
    source = path = ""
    for line in lines:
        if line.startswith("--- "):
            source = _header_path(line[4:])
        elif line.startswith("+++ "):
            path = source if (target := _header_path(line[4:])) == _NO_FILE else target
            added.setdefault(path, [])
        elif named := _WITHOUT_HUNKS.fullmatch(line):
            added.setdefault(_unquote(named[1]) if named[1] else _header_path(named[2]), [])
        elif line.startswith("@@"):
            if not (path and (hunk := _HUNK.match(line))):
                raise Invalid("diff: a hunk has no file or no line numbers. Send what `git diff BASE...HEAD` prints.")
            for sign, number, text in _hunk_lines(hunk, lines, path):
                if sign == "+":
                    added[path].append((number, text))
                elif sign == "-":
                    removed[path][text] += 1
    if diff.strip() and not added and not re.search(r"(?m)^diff --git ", diff):
        raise Invalid("diff: this is no unified diff. Send what `git diff --no-color BASE...HEAD` prints.")
    return {path: _without_moved(lines, removed[path]) for path, lines in added.items()}


def _hunk_lines(header: re.Match[str], lines: Iterator[str], path: str) -> Iterator[tuple[str, int, str]]:
    """Yield each line's sign, its number in the new file, and its text."""
    old_left, number, new_left = int(header[1] or 1), int(header[2]), int(header[3] or 1)
    while old_left > 0 or new_left > 0:
        line = next(lines, "end")
        # Editors strip the space from an empty line of context.
        sign = line[:1] or " "
        if sign not in "+- \\":
            raise Invalid(f"diff: a hunk of {path[:200]} has fewer lines than its header says. Send the whole diff.")
        yield sign, number, line[1:].removeprefix("\ufeff")
        if sign in "- ":
            old_left -= 1
        if sign in "+ ":
            new_left -= 1
            number += 1


def _header_path(header: str) -> str:
    return _PREFIX.sub("", _unquote(header.partition("\t")[0]))


def _unquote(path: str) -> str:
    """Undo git's quoting of an unusual path as a C string of UTF-8 bytes."""
    if not re.fullmatch(r'"(?:[^\\]|\\[abtnvfr"\\]|\\[0-3][0-7]{2})*"', path):
        return path
    return (
        codecs.decode(path[1:-1].encode(errors="replace"), "unicode_escape").encode("latin-1").decode(errors="replace")
    )
