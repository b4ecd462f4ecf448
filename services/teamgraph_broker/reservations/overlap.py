"""Decides whether two globs can select the same file. The broker cannot list the files, and some do not exist yet."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from teamgraph_core.paths import expand_braces, glob_parts, matches, nfc

_TOKEN = re.compile(r"\[.[^\]]*\]|.", re.DOTALL)
_HAS_EXTENSION = re.compile(r".+\.[^*]+")


def overlap(first: str, second: str) -> bool:
    """Return whether some file could match both globs."""
    return any(_overlap(left, right) for left in expand_braces(nfc(first)) for right in expand_braces(nfc(second)))


def _overlap(first: str, second: str) -> bool:
    # A name with an extension is taken for a file, unless the other glob spells it out as a folder.
    if first.startswith(f"{second}/") or second.startswith(f"{first}/"):
        return True
    return _patterns_intersect(_segments(first), _segments(second), "**", _segments_intersect)


def touches(path: str, glob: str) -> bool:
    """Return whether changing a real file or folder changes something that the glob selects."""
    return matches(path, glob) or any(option.startswith(f"{nfc(path)}/") for option in expand_braces(nfc(glob)))


def _segments(glob: str) -> list[str]:
    segments = glob_parts(glob)
    return segments if _HAS_EXTENSION.fullmatch(segments[-1]) else [*segments, "**"]


def _segments_intersect(first: str, second: str) -> bool:
    return first == second or _patterns_intersect(
        _TOKEN.findall(first), _TOKEN.findall(second), "*", _characters_intersect
    )


def _characters_intersect(first: str, second: str) -> bool:
    are_sets = len(first) > 1 and len(second) > 1
    return are_sets or "?" in (first, second) or fnmatchcase(first, second) or fnmatchcase(second, first)


def _patterns_intersect(
    left: Sequence[str], right: Sequence[str], star: str, items_intersect: Callable[[str, str], bool]
) -> bool:
    """Return whether some sequence fits both patterns, in which `star` stands for any number of items."""
    reached, frontier = {(0, 0)}, [(0, 0)]
    while frontier:
        i, j = frontier.pop()
        if i == len(left) or j == len(right):
            if {*left[i:], *right[j:]} <= {star}:
                return True
            continue
        if star in (left[i], right[j]):
            steps = {(i + 1, j), (i, j + 1)}
        else:
            steps = {(i + 1, j + 1)} if items_intersect(left[i], right[j]) else set()
        frontier += steps - reached
        reached |= steps
    return False
