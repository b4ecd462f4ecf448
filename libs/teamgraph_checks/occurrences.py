"""Tells what a change writes from what it only moves, reformats or edits around."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from teamgraph_checks.change import FileChange
from teamgraph_core.paths import nfc

_MIN_SIMILARITY = 0.6
_MAX_CANDIDATES = 50
"""Limits the comparisons for one occurrence, which would otherwise grow with the square of a change's size."""
_WORD = re.compile(r"\w+")
_TRAILING_COMMA = re.compile(r",(?=[)\]}])")


class Occurrence(NamedTuple):
    """One match of a check, in the old or the new version of a file."""

    file: FileChange
    line: int
    key: str
    """What was matched. An edit that keeps it makes no new occurrence."""
    text: str
    """The line or the statement that holds it."""


class _Entry(NamedTuple):
    order: int
    path: str
    hunk: int
    key: str
    text: str
    source: Occurrence


def new_occurrences(before: Iterable[Occurrence], after: Iterable[Occurrence]) -> list[Occurrence]:
    """Return those of `after` that no occurrence of `before` accounts for. Each accounts for one, so a copy is new.

    The surest pairs are made first: the same text, then a similar text, then whatever stands in the same hunk.
    """
    before, after = list(before), list(after)
    if not (before and after):
        return after
    old, new = _entries(before, lambda file: file.removed), _entries(after, lambda file: file.added)
    old, new = _cancel(old, new, lambda each: (each.path, each.hunk, each.key, each.text))
    old, new = _cancel(old, new, lambda each: (each.path, each.key, each.text))
    old, new = _cancel(old, new, lambda each: (each.key, each.text))
    old, new = _cancel_similar(old, new, lambda each: (each.path, each.key))
    old, new = _cancel(old, new, lambda each: (each.path, each.hunk, each.key))
    # A pattern that ends in `.*` matches less or more once its line is wrapped or joined.
    old, new = _cancel(old, new, lambda each: (each.path, each.hunk), lambda a, b: a.key in b.key or b.key in a.key)
    old, new = _cancel_similar(old, new, lambda each: each.key)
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
    changed = {path: sorted(number for number, _ in changed_lines(file)) for path, file in files.items()}
    texts = {text: normalized(text) for text in {text for each in occurrences for text in (each.key, each.text)}}
    entries = []
    for order, each in enumerate(occurrences):
        # Both sides of a hunk have the same number of unchanged lines above them, so that number identifies it.
        hunk = each.line - bisect_left(changed[each.file.path], each.line)
        entries.append(_Entry(order, each.file.path, hunk, texts[each.key], texts[each.text], each))
    return entries


def _cancel(
    old: list[_Entry],
    new: list[_Entry],
    group: Callable[[_Entry], Hashable],
    is_pair: Callable[[_Entry, _Entry], bool] = lambda old, new: True,
) -> tuple[list[_Entry], list[_Entry]]:
    """Pair old with new entries of the same group, and return those of each that are left."""
    if not (old and new):
        return old, new
    groups: defaultdict[Hashable, list[_Entry]] = defaultdict(list)
    for entry in reversed(old):
        groups[group(entry)].append(entry)
    unpaired = []
    for entry in new:
        candidates = groups[group(entry)]
        for index in islice(reversed(range(len(candidates))), _MAX_CANDIDATES):
            if is_pair(candidates[index], entry):
                del candidates[index]
                break
        else:
            unpaired.append(entry)
    return sorted(chain.from_iterable(groups.values()), key=lambda each: each.order), unpaired


def _cancel_similar(
    old: list[_Entry], new: list[_Entry], group: Callable[[_Entry], Hashable]
) -> tuple[list[_Entry], list[_Entry]]:
    """Pair entries whose texts share most of their words, besides those of the match itself."""
    if not (old and new):
        return old, new
    texts = {(each.source.text, each.source.key) for each in chain(old, new)}
    words = {(text, key): set(_WORD.findall(text)) - set(_WORD.findall(key)) for text, key in texts}

    def is_similar(first: _Entry, second: _Entry) -> bool:
        these, those = (words[each.source.text, each.source.key] for each in (first, second))
        shared = len(these & those)
        return shared > 0 and shared >= _MIN_SIMILARITY * (len(these) + len(those) - shared)

    return _cancel(old, new, group, is_similar)
