"""An inverted index: which rows contain which terms, and how often.

Search libraries hide the counts and lengths behind a score, and take them over the whole index. Here a caller must get
them for the lanes they may read and no others, and ranking adds them up by file and by session.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from teamgraph_memory.index.arrays import Ints, Mask, NamedArrays, with_capacity

# A merge blocks the event loop, and this many postings take some tens of milliseconds.
_MAX_MERGE_POSTINGS = 1_000_000
_MAX_FREQUENCY = np.iinfo(np.uint8).max


class _Postings(NamedTuple):
    """Parallel arrays, with one item for each term in each row."""

    term: Ints
    row: Ints
    frequency: Ints

    def take(self, chosen: Mask | Ints) -> "_Postings":
        return _Postings(self.term[chosen], self.row[chosen], self.frequency[chosen])


class PostingList(NamedTuple):
    """The rows that contain one term, and how often each does."""

    row: Ints
    frequency: Ints

    def among(self, rows: Mask) -> "PostingList":
        return self.where(rows.take(self.row))

    def where(self, kept: Mask) -> "PostingList":
        return self if kept.all() else PostingList(self.row[kept], self.frequency[kept])


_EMPTY = PostingList(np.zeros(0, np.int32), np.zeros(0, np.uint8))


class InvertedIndex:
    def __init__(self, saved: NamedArrays | None = None) -> None:
        self.lengths: Ints = saved["lengths"] if saved else np.zeros(0, np.int32)
        self._segment_of: Ints = saved["segment_of"] if saved else np.zeros(0, np.int32)
        self._segments: dict[int, _Postings] = {}
        """By number, oldest first. Each is sorted by term and never changes: a replaced row's postings are skipped."""
        self._stale: set[int] = set()
        """The segments that have postings to skip."""
        if saved:
            for number in saved["numbers"].tolist():
                self._segments[number] = _Postings(*(saved[f"{field}{number}"] for field in _Postings._fields))

    def put(self, terms: dict[int, Sequence[int]]) -> None:
        """Replace the terms of some rows. A row without terms is removed."""
        length = max(terms, default=0) + 1
        self.lengths, self._segment_of = with_capacity(self.lengths, length), with_capacity(self._segment_of, length)
        rows = np.fromiter(terms, np.int32, len(terms))
        self._stale.update(self._segment_of[rows].tolist())
        self._segment_of[rows] = 0
        self.lengths[rows] = [len(each) for each in terms.values()]
        parts = [_postings(row, each) for row, each in terms.items() if each]
        size = sum(len(part.row) for part in parts)
        # Merging those of like size keeps the segments few, and moves each posting only a few times.
        for number, segment in reversed(list(self._segments.items())):
            if len(segment.row) > min(2 * size, _MAX_MERGE_POSTINGS - size):
                break
            parts.append(self._live(number))
            size += len(parts[-1].row)
            del self._segments[number]
        if size:
            merged = _Postings(*map(np.concatenate, zip(*parts, strict=True)))
            number = max(self._segments, default=0) + 1
            self._segment_of[merged.row] = number
            self._stale.discard(number)
            self._segments[number] = merged.take(np.argsort(merged.term, kind="stable"))

    def posting_lists(self, terms: Sequence[int], among: Mask) -> list[PostingList]:
        """Return each term's posting list, restricted to the rows `among`."""
        query_terms = np.array(terms, np.uint32)
        found = [[_EMPTY] for _ in terms]
        for number, segment in self._segments.items():
            starts, ends = segment.term.searchsorted(query_terms), segment.term.searchsorted(query_terms, "right")
            for parts, start, end in zip(found, starts.tolist(), ends.tolist(), strict=True):
                if start < end:
                    part = PostingList(segment.row[start:end], segment.frequency[start:end])
                    parts.append(
                        part.where(self._segment_of.take(part.row) == number) if number in self._stale else part
                    )
        return [_concatenated(parts).among(among) for parts in found]

    def pairs(self) -> tuple[Ints, Ints]:
        """Return the row and the term of every posting, as parallel arrays."""
        live = [_postings(0, ()), *map(self._live, self._segments)]
        rows, terms = [each.row for each in live], [each.term for each in live]
        return np.concatenate(rows, dtype=np.intp), np.concatenate(terms, dtype=np.intp)

    def known(self, terms: Iterable[int]) -> list[int]:
        """Return those of the terms that some row contains or once contained. It is quick for thousands of them."""
        query_terms = np.unique(np.fromiter(terms, np.uint32))
        is_known = np.zeros(len(query_terms), np.bool_)
        for segment in self._segments.values():
            if len(segment.term):
                is_known |= segment.term.take(segment.term.searchsorted(query_terms), mode="clip") == query_terms
        found: list[int] = query_terms[is_known].tolist()
        return found

    def to_arrays(self) -> NamedArrays:
        """Compact the segments, so that no trace of removed text reaches the disk, and return them."""
        self._segments = {number: self._live(number) for number in self._segments}
        self._stale.clear()
        saved: NamedArrays = {"lengths": self.lengths.copy(), "segment_of": self._segment_of.copy()}
        for number, segment in self._segments.items():
            saved |= {f"{field}{number}": values for field, values in segment._asdict().items()}
        return saved | {"numbers": np.array(list(self._segments), np.int64)}

    def _live(self, number: int) -> _Postings:
        segment = self._segments[number]
        return segment.take(self._segment_of[segment.row] == number) if number in self._stale else segment


def _concatenated(parts: Sequence[PostingList]) -> PostingList:
    rows, frequencies = zip(*parts, strict=True)
    return PostingList(np.concatenate(rows, dtype=np.intp), np.concatenate(frequencies))


def _postings(row: int, terms: Sequence[int]) -> _Postings:
    counts = Counter(terms)
    frequency = np.minimum(list(counts.values()), _MAX_FREQUENCY).astype(np.uint8)
    return _Postings(np.fromiter(counts, np.uint32, len(counts)), np.full(len(counts), row, np.int32), frequency)
