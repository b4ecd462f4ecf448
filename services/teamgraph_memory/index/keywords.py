"""Which rows hold which terms, and how often.

Search libraries keep to themselves the counts and lengths behind a score, and take them over the whole index. Here a
caller must get them for the lanes they may read and no others, and ranking adds them up by file and by session.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from teamgraph_memory.index.arrays import Ints, Mask, Saved, with_room

# A merge blocks the event loop, and this many postings take some tens of milliseconds.
_MOST_MERGED = 1_000_000
_MOST_COUNTED = np.iinfo(np.uint8).max


class Postings(NamedTuple):
    """Parallel arrays, with one item for each term in each row."""

    term: Ints
    row: Ints
    times: Ints

    @classmethod
    def joined(cls, parts: Sequence["Postings"]) -> "Postings":
        return cls(*map(np.concatenate, zip(_NO_POSTINGS, *parts, strict=True)))

    def take(self, chosen: Mask | Ints | slice) -> "Postings":
        return Postings(self.term[chosen], self.row[chosen], self.times[chosen])


_NO_POSTINGS = Postings(np.zeros(0, np.uint32), np.zeros(0, np.int32), np.zeros(0, np.uint8))


@dataclass(frozen=True)
class _Segment:
    """Postings in the order of their terms. They never change: those of a row that was put again are passed over."""

    number: int
    postings: Postings


class Keywords:
    def __init__(self, saved: Saved | None = None) -> None:
        self.lengths: Ints = saved["lengths"] if saved else np.zeros(0, np.int32)
        self._segment_of: Ints = saved["segment_of"] if saved else np.zeros(0, np.int32)
        self._segments = _restored(saved) if saved else []
        self._outdated: set[int] = set()
        """The numbers of the segments that hold postings to pass over."""

    def put(self, terms: dict[int, Sequence[int]]) -> None:
        """Replace the terms of some rows. No terms removes one."""
        room = max(terms, default=0) + 1
        self.lengths, self._segment_of = with_room(self.lengths, room), with_room(self._segment_of, room)
        rows = np.fromiter(terms, np.int32, len(terms))
        self._outdated.update(self._segment_of[rows].tolist())
        self._segment_of[rows] = 0
        self.lengths[rows] = [len(each) for each in terms.values()]
        parts = [_counted(row, each) for row, each in terms.items() if each]
        size = sum(len(part.row) for part in parts)
        # Merging those of like size keeps the segments few, and moves each posting only a few times.
        while self._segments and len(self._segments[-1].postings.row) <= min(2 * size, _MOST_MERGED - size):
            parts.append(self._current(self._segments.pop()))
            size += len(parts[-1].row)
        if size:
            self._add(Postings.joined(parts))

    def postings(self, terms: Sequence[int], among: Mask) -> Postings:
        """Where the terms occur in these rows. Each term is given as its place in `terms`."""
        sought = np.array(terms, np.uint32)
        found = []
        for segment in self._segments:
            held = segment.postings
            starts = held.term.searchsorted(sought)
            sizes = held.term.searchsorted(sought, "right") - starts
            places = np.arange(sizes.sum()) + np.repeat(starts - (sizes.cumsum() - sizes), sizes)
            part = Postings(np.repeat(np.arange(len(sought)), sizes), held.row[places].astype(int), held.times[places])
            found.append(part.take(among[part.row] & (self._segment_of[part.row] == segment.number)))
        return Postings.joined(found)

    def saved(self) -> Saved:
        """Without any trace of what was removed."""
        self._segments = [_Segment(segment.number, self._current(segment)) for segment in self._segments]
        self._outdated.clear()
        return {
            "lengths": self.lengths.copy(),
            "segment_of": self._segment_of.copy(),
            "numbers": np.array([segment.number for segment in self._segments], np.int64),
            **{
                f"{field}{segment.number}": values
                for segment in self._segments
                for field, values in segment.postings._asdict().items()
            },
        }

    def _add(self, postings: Postings) -> None:
        number = self._segments[-1].number + 1 if self._segments else 1
        self._segment_of[postings.row] = number
        self._outdated.discard(number)
        self._segments.append(_Segment(number, postings.take(np.argsort(postings.term, kind="stable"))))

    def _current(self, segment: _Segment) -> Postings:
        if segment.number not in self._outdated:
            return segment.postings
        return segment.postings.take(self._segment_of[segment.postings.row] == segment.number)


def _restored(saved: Saved) -> list[_Segment]:
    return [
        _Segment(number, Postings(*(saved[f"{field}{number}"] for field in Postings._fields)))
        for number in saved["numbers"].tolist()
    ]


def _counted(row: int, terms: Sequence[int]) -> Postings:
    counts = Counter(terms)
    times = np.minimum(list(counts.values()), _MOST_COUNTED).astype(np.uint8)
    return Postings(np.fromiter(counts, np.uint32, len(counts)), np.full(len(counts), row, np.int32), times)
