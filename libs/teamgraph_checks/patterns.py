"""Matches regexes against lines. RE2 matches in linear time, whatever the pattern."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, islice
from typing import Any

import re2

from teamgraph_core.errors import Invalid
from teamgraph_core.paths import nfc

_MAX_SEARCHES = 100
"""Of one text. Each search may read to its end, so without a limit the time could grow with the square of its size."""
_NEEDS_LINE_BY_LINE = re.compile(r"\\[Az]|\(\?[a-zA-Z]*-")
_LINE_BREAK = re.compile(r"\n|(?<![\\^])\\n(?![^\[]*\])")
_LINE_END = re.compile(r"\r\n?|\n")

ANY_TEXT = ("x", "Q", "7", "}", "    return total + 1", "Add a hint to the empty cart, so that people know what to do.")
"""Probes for `validate_pattern` that also catch a pattern such as `.`, which spares only an empty line."""


class Lines:
    """Numbered lines, encoded once for the patterns of all rules."""

    def __init__(self, lines: Sequence[tuple[int, str]]) -> None:
        self._lines = lines
        self._encoded = [_encode(text) for _, text in lines]
        self._joined = b"\n".join(self._encoded)
        self._starts = list(accumulate((len(line) + 1 for line in self._encoded), initial=0))

    def matching(self, pattern: str) -> Iterator[tuple[int, str]]:
        compiled = _compile(pattern)
        return (self._lines[index] for index in self._candidates(pattern) if compiled.search(self._encoded[index]))

    def has(self, pattern: str) -> bool:
        return bool(self._lines) and any(self.matching(pattern))

    def _candidates(self, pattern: str) -> Iterator[int]:
        """Yield the index of each line that may match. One search of all lines is far quicker than one for each."""
        index, searches = 0, 0 if _needs_line_by_line(pattern) else _MAX_SEARCHES
        while index < len(self._lines) and searches:
            if not (match := _compile(f"(?m){pattern}").search(self._joined, self._starts[index])):
                return
            # Here `\s` matches a line break too, so the match may span lines.
            first, last = (bisect_right(self._starts, offset) - 1 for offset in match.span())
            yield from range(first, last + 1)
            index, searches = last + 1, searches - 1
        yield from range(index, len(self._lines))


def split_lines(text: str) -> list[str]:
    """Split a text at its line endings, and drop its byte order mark. A form feed ends no line, as for git."""
    lines = _LINE_END.split(text.removeprefix("\ufeff"))
    return lines if lines[-1] else lines[:-1]


def numbered_lines(text: str) -> list[tuple[int, str]]:
    return list(enumerate(split_lines(text), 1))


def matched_texts(pattern: str, line: str) -> list[str]:
    matches = islice(_compile(pattern).finditer(_encode(line)), _MAX_SEARCHES)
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
    if "\b" in pattern:
        raise Invalid(
            f"{place}: this holds a backspace, which is what `\\b` means between double quotes in TOML and JSON. "
            "For the edge of a word, write `\\\\b` there."
        )
    if all(compiled.search(_encode(probe)) for probe in probes):
        raise Invalid(f"{place}: {pattern!r} matches every {subject}.")
    if subject == "line" and _LINE_BREAK.search(pattern):
        raise Invalid(f"{place}: a pattern is held against one line at a time, so it cannot match a line break.")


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
