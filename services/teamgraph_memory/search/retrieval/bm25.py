"""BM25. Every count and length behind a score is taken over what the caller may read, and nothing else."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from teamgraph_memory.index.arrays import Floats, Ints, Mask, Weighted
from teamgraph_memory.index.keywords import Holders, Keywords
from teamgraph_memory.search.scope import View

_K1, _B = 1.2, 0.75
# Of a long query the rarest terms are kept. The common ones say the least and cost the most.
_MOST_TERMS = 100
_MOST_POSTINGS = 50_000


@dataclass(frozen=True)
class Occurrences:
    """Where a query's terms occur in some rows."""

    rows: Ints
    lengths: Ints
    """Of those rows."""
    term: Ints
    """In rising order."""
    place: Ints
    """In `rows`. With `term` and `times`, it has an item for each term in each row."""
    times: Ints
    terms: Sequence[int]
    """What the numbers in `term` stand for."""
    overall_rarity: Floats
    """Of each term among all that the caller may read, so that it compares between families and partitions."""
    k1: float = _K1

    @cached_property
    def rarity(self) -> Floats:
        """Of each term among these rows."""
        return _rarity(self._holding, self._texts)

    def scores(self, weights: Mapping[int, float]) -> Floats:
        """Return BM25 for each of `rows`, with a weight for each term that counts."""
        return self._summed(self.rarity * np.array([weights.get(term, 0) for term in self.terms]))

    def coverage(self) -> Floats:
        """For each of `rows`, BM25 as a share of what holding each of the terms once would score."""
        return self._summed(self.overall_rarity / (self.overall_rarity.sum() or 1))

    def table(self, rows: Ints) -> Floats:
        """What each term (across) adds to the score of each of these rows (down). Other rows than ours score 0."""
        distinct, line = np.unique(rows, return_inverse=True)
        held = np.flatnonzero(np.isin(self.rows, distinct)[self.place])
        table = np.zeros((len(distinct), len(self.rarity)))
        table[distinct.searchsorted(self.rows[self.place[held]]), self.term[held]] = self._presence[held]
        return table[line] * self.rarity

    def grouped(self, group_of: Ints, count: int, k1: float) -> "Occurrences":
        """Return the same with each of `count` groups of rows, such as files, read as one text.

        `group_of` has an item for each of `rows`.
        """
        cells = np.bincount(self.term * count + group_of.take(self.place), self.times)
        held = np.flatnonzero(cells > 0)
        term, place = np.divmod(held, count)
        lengths, times = np.bincount(group_of, self.lengths, count).astype(np.int32), cells[held].astype(np.int32)
        return Occurrences(np.arange(count), lengths, term, place, times, self.terms, self.overall_rarity, k1)

    @cached_property
    def _texts(self) -> int:
        return int(np.count_nonzero(self.lengths))

    @cached_property
    def _holding(self) -> Ints:
        return np.diff(self.term.searchsorted(np.arange(len(self.overall_rarity) + 1)))

    @cached_property
    def _presence(self) -> Floats:
        """BM25's term-frequency saturation, for each posting."""
        average = np.float32((self.lengths.sum() or 1) / max(self._texts, 1))
        times, lengths = self.times.astype(np.float32), self.lengths.take(self.place).astype(np.float32) / average
        presence: Floats = times * (self.k1 + 1) / (times + self.k1 * (1 - _B + _B * lengths))
        return presence

    def _summed(self, weights: Floats) -> Floats:
        return np.bincount(self.place, self._presence * np.repeat(weights, self._holding), len(self.rows)).astype(
            np.float32
        )


@dataclass(frozen=True)
class Lookup:
    """A query's terms in all that the caller may read of one partition."""

    view: View
    terms: Sequence[int]
    holders: Sequence[Holders]
    rarity: Floats

    def within(self, among: Mask) -> Occurrences:
        rows, holders = np.flatnonzero(among), [each.among(among) for each in self.holders]
        place_of = np.empty(len(among), np.intp)
        place_of[rows] = np.arange(len(rows))
        return Occurrences(
            rows=rows,
            lengths=self.view.index.keywords.lengths.take(rows),
            term=np.repeat(np.arange(len(holders)), [len(each.row) for each in holders]),
            place=place_of.take(np.concatenate([rows[:0], *(each.row for each in holders)])),
            times=np.concatenate([np.zeros(0, np.uint8), *(each.times for each in holders)]),
            terms=self.terms,
            overall_rarity=self.rarity,
        )


def look_up(views: Sequence[View], terms: Sequence[int], preferred: int = 0) -> list[Lookup]:
    """Find the rarest of the terms in each view's texts. The first `preferred` terms go before all others."""
    found = [view.index.keywords.holders(terms, view.visible) for view in views]
    total = sum(int(np.count_nonzero(view.entries)) for view in views)
    holding = np.array([sum(len(each[place].row) for each in found) for place in range(len(terms))], int)
    kept = np.lexsort((holding, np.arange(len(terms)) >= preferred, holding == 0))[:_MOST_TERMS]
    kept = kept[(holding[kept].cumsum() - holding[kept] < _MOST_POSTINGS) | (holding[kept] == 0)]
    # A word that occurs nowhere counts against every entry, but no more than the rarest real one would.
    rarity = _rarity(np.maximum(holding[kept], 1), total)
    return [
        Lookup(view, [terms[at] for at in kept], [each[at] for at in kept], rarity)
        for view, each in zip(views, found, strict=True)
    ]


def rare_terms_held(view: View, field: Keywords, terms: Iterable[int]) -> Weighted:
    """Return the rows that hold any of the terms. A term adds 1 to its only holder, and less to each of many."""
    holders = field.holders(field.known(terms), view.visible)
    counts = np.array([len(each.row) for each in holders], int)
    rows = np.concatenate([counts[:0], *(each.row for each in holders)])
    return Weighted.summed(rows, np.repeat(1 / np.sqrt(np.maximum(counts, 1)), counts))


def _rarity(holding: Ints, total: int) -> Floats:
    rarity: Floats = np.log1p((np.maximum(total - holding, 0) + 0.5) / (holding + 0.5))
    return rarity
