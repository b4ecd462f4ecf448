"""Which rows hold which terms, and how often.

Search libraries keep to themselves the counts and lengths behind a score, and take them over the whole index. Here a
caller must get them for the lanes they may read and no others, and ranking adds them up by file and by session.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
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

    def take(self, chosen: Mask | Ints) -> "Postings":
        return Postings(self.term[chosen], self.row[chosen], self.times[chosen])


_NO_POSTINGS = Postings(np.zeros(0, np.uint32), np.zeros(0, np.int32), np.zeros(0, np.uint8))


class Holders(NamedTuple):
    """The rows that hold one term, and how many times each does."""

    row: Ints
    times: Ints

    def among(self, rows: Mask) -> "Holders":
        return self.where(rows.take(self.row))

    def where(self, kept: Mask) -> "Holders":
        return self if kept.all() else Holders(self.row[kept], self.times[kept])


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

    def holders(self, terms: Sequence[int], among: Mask) -> list[Holders]:
        """For each term, those of these rows that hold it."""
        sought = np.array(terms, np.uint32)
        rows: list[list[Ints]] = [[_NO_POSTINGS.row] for _ in terms]
        times: list[list[Ints]] = [[_NO_POSTINGS.times] for _ in terms]
        for segment in self._segments:
            held = segment.postings
            starts, ends = held.term.searchsorted(sought).tolist(), held.term.searchsorted(sought, "right").tolist()
            is_outdated = segment.number in self._outdated
            for place, (start, end) in enumerate(zip(starts, ends, strict=True)):
                if start < end:
                    part = Holders(held.row[start:end], held.times[start:end])
                    if is_outdated:
                        part = part.where(self._segment_of.take(part.row) == segment.number)
                    rows[place].append(part.row)
                    times[place].append(part.times)
        found = (Holders(np.concatenate(r, dtype=np.intp), np.concatenate(t)) for r, t in zip(rows, times, strict=True))
        return [each.among(among) for each in found]

    def known(self, terms: Iterable[int]) -> list[int]:
        """Return those of the terms that some row holds or once held. It is quick for thousands of them."""
        sought = np.unique(np.fromiter(terms, np.uint32))
        is_known = np.zeros(len(sought), np.bool_)
        for segment in self._segments:
            if len(held := segment.postings.term):
                is_known |= held.take(held.searchsorted(sought), mode="clip") == sought
        found: list[int] = sought[is_known].tolist()
        return found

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
        held = segment.postings
        return held.take(self._segment_of[held.row] == segment.number) if segment.number in self._outdated else held


def _restored(saved: Saved) -> list[_Segment]:
    return [
        _Segment(number, Postings(*(saved[f"{field}{number}"] for field in Postings._fields)))
        for number in saved["numbers"].tolist()
    ]


def _counted(row: int, terms: Sequence[int]) -> Postings:
    counts = Counter(terms)
    times = np.minimum(list(counts.values()), _MOST_COUNTED).astype(np.uint8)
    return Postings(np.fromiter(counts, np.uint32, len(counts)), np.full(len(counts), row, np.int32), times)
