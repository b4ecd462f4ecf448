"""Tells what a change writes from what it only moves, reformats or edits around."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from teamgraph_checks.change import FileChange
from teamgraph_core.paths import nfc

_MIN_SIMILARITY = 0.6
_MAX_WRAPPED_LINES = 12
_MAX_CANDIDATES = 50
"""Limits the comparisons for one occurrence, which would otherwise grow with the square of a change's size."""
_WORD = re.compile(r"\w+")
_WRAPPING = re.compile(r"[(),\\]")
_TRAILING_COMMA = re.compile(r",(?=[)\]}])")


class Occurrence(NamedTuple):
    """One match of a check, in the old or the new version of a file."""

    file: FileChange
    line: int
    key: str
    """What was matched. An edit that keeps it makes no new occurrence."""
    text: str
    """The line or the statement that holds it."""


@dataclass
class _Entry:
    """An occurrence in the form in which it is compared."""

    order: int
    path: str
    hunk: int
    key: str
    text: str
    source: Occurrence
    changed_lines: dict[int, str]
    """Those on its side of the file's diff, by number."""

    @cached_property
    def bare(self) -> str:
        """Return the text without the brackets and commas that wrapping it adds or drops."""
        return _WRAPPING.sub("", self.text)

    @cached_property
    def surroundings(self) -> str:
        """Return the changed lines around it as one bare text."""
        numbers = range(self.source.line - _MAX_WRAPPED_LINES, self.source.line + _MAX_WRAPPED_LINES + 1)
        return _WRAPPING.sub("", normalized("".join(self.changed_lines.get(number, "") for number in numbers)))

    @cached_property
    def words(self) -> set[str]:
        """Return the words of the text, without those of the match itself."""
        return set(_WORD.findall(self.source.text)) - set(_WORD.findall(self.source.key))


_IsPair = Callable[[_Entry, _Entry], bool]


def new_occurrences(before: Iterable[Occurrence], after: Iterable[Occurrence]) -> list[Occurrence]:
    """Return those of `after` that no occurrence of `before` accounts for. Each accounts for one, so a copy is new."""
    before, after = list(before), list(after)
    if not (before and after):
        return after
    old, new = _entries(before, lambda file: file.removed), _entries(after, lambda file: file.added)
    for shared, is_pair in _PAIRINGS:
        if old and new:
            old, new = _cancel(old, new, attrgetter(*shared), is_pair)
    return [each.source for each in new]


def files_with_new_lines(files: Sequence[FileChange]) -> set[str]:
    """Return the paths of the files that gain a line which is not blank, reformatted, or moved from one of them."""
    surplus = {file.path: _line_counts(file.added) for file in files if not is_reformatted(file)}
    moved = Counter[str]()
    for file in (file for file in files if file.path in surplus):
        removed = _line_counts(file.removed)
        moved.update(removed - surplus[file.path])
        surplus[file.path] -= removed
    gaining = set()
    for path, lines in surplus.items():
        if all(moved[line] >= count for line, count in lines.items()):
            moved.subtract(lines)
        else:
            gaining.add(path)
    return gaining


def is_reformatted(file: FileChange) -> bool:
    """Return whether the change leaves a file's text as it was, but for what a formatter changes."""
    added, removed = ("".join(text for _, text in lines) for lines in (file.added, file.removed))
    return normalized(added) == normalized(removed)


def normalized(text: str) -> str:
    """Drop what a formatter changes: whitespace, the kind of quotes, and trailing commas and semicolons."""
    return _TRAILING_COMMA.sub("", "".join(nfc(text).split()).replace("'", '"')).rstrip(",;")


def _line_counts(lines: Sequence[tuple[int, str]]) -> Counter[str]:
    return Counter(filter(None, (normalized(text) for _, text in lines)))


def _entries(
    occurrences: Sequence[Occurrence], changed_lines: Callable[[FileChange], Sequence[tuple[int, str]]]
) -> list[_Entry]:
    files = {each.file.path: each.file for each in occurrences}
    changed = {path: dict(changed_lines(file)) for path, file in files.items()}
    numbers = {path: sorted(lines) for path, lines in changed.items()}
    texts = {text: normalized(text) for text in {text for each in occurrences for text in (each.key, each.text)}}
    entries = []
    for order, each in enumerate(occurrences):
        # Both sides of a hunk have the same number of unchanged lines above them, so that number identifies it.
        path = each.file.path
        hunk = each.line - bisect_left(numbers[path], each.line)
        entries.append(_Entry(order, path, hunk, texts[each.key], texts[each.text], each, changed[path]))
    return entries


def _cancel(
    old: list[_Entry], new: list[_Entry], group: Callable[[_Entry], Hashable], is_pair: _IsPair | None
) -> tuple[list[_Entry], list[_Entry]]:
    """Pair old with new entries of the same group, and return those of each that are left."""
    groups: defaultdict[Hashable, list[_Entry]] = defaultdict(list)
    for entry in reversed(old):
        groups[group(entry)].append(entry)
    unpaired = []
    for entry in new:
        candidates = groups[group(entry)]
        for index in reversed(range(max(0, len(candidates) - _MAX_CANDIDATES), len(candidates))):
            if is_pair is None or is_pair(candidates[index], entry):
                del candidates[index]
                break
        else:
            unpaired.append(entry)
    return sorted(chain.from_iterable(groups.values()), key=attrgetter("order")), unpaired


def _is_similar(old: _Entry, new: _Entry) -> bool:
    """Return whether most of the words of the two are shared."""
    shared = len(old.words & new.words)
    return shared > 0 and shared >= _MIN_SIMILARITY * (len(old.words) + len(new.words) - shared)


def _is_extended(old: _Entry, new: _Entry) -> bool:
    """Return whether one has most of the words of the other, and perhaps more."""
    shared = len(old.words & new.words)
    return shared > 1 and shared >= _MIN_SIMILARITY * min(len(old.words), len(new.words))


def _is_rewrapped(old: _Entry, new: _Entry) -> bool:
    """Return whether one line is the other, spread over several lines."""
    piece, whole = (old, new) if len(old.bare) < len(new.bare) else (new, old)
    return bool(whole.words) and piece.bare in whole.bare and whole.bare in piece.surroundings


def _has_part_of_key(old: _Entry, new: _Entry) -> bool:
    """Return whether one match is part of the other, as when a line that matches `TODO.*` is wrapped or joined."""
    return old.key in new.key or new.key in old.key


_PAIRINGS: list[tuple[tuple[str, ...], _IsPair | None]] = [
    (("path", "hunk", "key", "text"), None),
    (("path", "key", "text"), None),
    # A bare `print(` says too little to be followed into another file, until nothing nearer accounts for it.
    (("key", "text"), lambda old, new: bool(new.words)),
    (("path", "key"), _is_similar),
    (("path", "hunk", "key"), None),
    (("path", "hunk"), _has_part_of_key),
    (("path", "key"), _is_rewrapped),
    (("path", "key"), _is_extended),
    (("key", "text"), None),
    (("key",), lambda old, new: _is_similar(old, new) or _is_rewrapped(old, new)),
]
"""What two occurrences must share to be the same one, and what else must hold. The surest pairs are made first."""
