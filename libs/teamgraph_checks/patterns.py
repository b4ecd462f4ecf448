"""Matches regexes against lines. RE2 matches in linear time, whatever the pattern."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

import re2

from teamgraph_core.errors import Invalid
from teamgraph_core.paths import nfc

_MAX_MATCHES_PER_LINE = 100
_NEEDS_LINE_BY_LINE = re.compile(r"\\[Az]|\(\?[a-zA-Z]*-")
_LINE_BREAK = re.compile(r"\n|(?<![\\^])\\n(?![^\[]*\])")
_LINE_END = re.compile(r"\r\n?|\n")


class Lines:
    """Numbered lines, encoded once for the patterns of all rules."""

    def __init__(self, lines: Sequence[tuple[int, str]]) -> None:
        self._lines = lines
        self._joined = _encode("\n".join(text for _, text in lines))

    def matching(self, pattern: str) -> Iterator[tuple[int, str]]:
        # Nearly every file is clean, and one search of all its lines is far quicker than one for each.
        if self._lines and (_needs_line_by_line(pattern) or _compile(f"(?m){pattern}").search(self._joined)):
            compiled = _compile(pattern)
            yield from (line for line in self._lines if compiled.search(_encode(line[1])))


def split_lines(text: str) -> list[str]:
    """Split a text at its line endings, and drop its byte order mark. A form feed ends no line, as for git."""
    lines = _LINE_END.split(text.removeprefix("\ufeff"))
    return lines if lines[-1] else lines[:-1]


def numbered_lines(text: str) -> list[tuple[int, str]]:
    return list(enumerate(split_lines(text), 1))


def matched_texts(pattern: str, line: str) -> list[str]:
    matches = islice(_compile(pattern).finditer(_encode(line)), _MAX_MATCHES_PER_LINE)
    return [match.group().decode(errors="replace") for match in matches]


def matches_text(pattern: str, text: str) -> bool:
    r"""Search a whole text, in which `^` and `$` hold at each line, and `\A` and `\z` at its ends."""
    return bool(_compile(f"(?m){pattern}").search(_encode(text)))


def validate_pattern(place: str, pattern: str, *, subject: str = "line", probes: Sequence[str] = ("", "x")) -> None:
    """Raise Invalid for a pattern that RE2 refuses, or that matches all of the probes and so tells nothing apart."""
    try:
        compiled = _compile(pattern)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise Invalid(
            f"{place}: {pattern!r} is not an RE2 pattern ({cause}). RE2 has no lookaround or backreferences."
        ) from None
    if all(compiled.search(_encode(probe)) for probe in probes):
        raise Invalid(f"{place}: {pattern!r} matches every {subject}.")
    if subject == "line" and _LINE_BREAK.search(pattern):
        raise Invalid(f"{place}: a pattern is held against one line at a time, so it cannot match a line break.")


ANY_TEXT = ("x", "Q", "7", "}", "    return total + 1", "Add a hint to the empty cart, so that people know what to do.")
"""Probes for `validate_pattern` that also catch `.` and `\\S+`, which pass only an empty line."""


def _encode(text: str) -> bytes:
    """Encode a pattern or a line for RE2, both in one Unicode form."""
    return nfc(text).encode(errors="replace")


@lru_cache(maxsize=20_000)
def _needs_line_by_line(pattern: str) -> bool:
    return bool(_NEEDS_LINE_BY_LINE.search(pattern))


@lru_cache(maxsize=20_000)
def _compile(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    return re2.compile(_encode(pattern), options)
