"""BM25. Every count and length behind a score is taken over what the caller may read, and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from teamgraph_memory.index.arrays import Floats, Ints, Mask
from teamgraph_memory.index.keywords import Holders
from teamgraph_memory.search.scope import View

_K1, _B = 1.2, 0.75
# Of a long query the rarest terms are kept. The common ones say the least and cost the most.
_MOST_TERMS = 32
_MOST_POSTINGS = 80_000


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
    overall_rarity: Floats
    """Of each term among all that the caller may read, so that it compares between families and partitions."""

    @cached_property
    def rarity(self) -> Floats:
        """Of each term among these rows."""
        return _rarity(self._holding, len(self.rows))

    def scores(self) -> Floats:
        """For each of `rows`."""
        return self._summed(self.rarity)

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

    def of_groups(self, group_of: Ints, groups: Ints) -> Floats:
        """The scores of some groups of rows, such as files, with each group read as one text."""
        group_of = group_of.take(self.rows)
        count, width = max(group_of.max(), groups.max()) + 1, len(self.overall_rarity)
        lengths = np.bincount(group_of, self.lengths, count)
        texts, holder = int(np.count_nonzero(lengths)), group_of.take(self.place)
        holds = np.zeros(width * count, np.bool_)
        holds[self.term * count + holder] = True
        # Only the groups that are asked for need their terms counted.
        asked, column = np.unique(groups, return_inverse=True)
        column_of = np.full(count, -1, np.int32)
        column_of[asked] = np.arange(len(asked))
        columns = column_of.take(holder)
        kept = np.flatnonzero(columns >= 0)
        times = np.bincount(self.term[kept] * len(asked) + columns[kept], self.times[kept], width * len(asked))
        presence = _presence(
            times.reshape(width, len(asked))[:, column], lengths[groups] * texts / (lengths.sum() or 1)
        )
        scores: Floats = _rarity(np.count_nonzero(holds.reshape(width, count), axis=1), texts) @ presence
        return scores

    @cached_property
    def _holding(self) -> Ints:
        return np.diff(self.term.searchsorted(np.arange(len(self.overall_rarity) + 1)))

    @cached_property
    def _presence(self) -> Floats:
        average = np.float32((self.lengths.sum() or 1) / max(len(self.rows), 1))
        return _presence(self.times.astype(np.float32), self.lengths.take(self.place).astype(np.float32) / average)

    def _summed(self, weights: Floats) -> Floats:
        return np.bincount(self.place, self._presence * np.repeat(weights, self._holding), len(self.rows)).astype(
            np.float32
        )


@dataclass(frozen=True)
class Lookup:
    """A query's terms in all that the caller may read of one partition."""

    view: View
    holders: Sequence[Holders]
    rarity: Floats

    def within(self, among: Mask) -> Occurrences:
        rows, holders = np.flatnonzero(among), [each.among(among) for each in self.holders]
        place_of = np.empty(len(among), np.int32)
        place_of[rows] = np.arange(len(rows), dtype=np.int32)
        return Occurrences(
            rows=rows,
            lengths=self.view.index.keywords.lengths.take(rows),
            term=np.repeat(np.arange(len(holders)), [len(each.row) for each in holders]),
            place=place_of.take(np.concatenate([rows[:0], *(each.row for each in holders)])).astype(np.intp),
            times=np.concatenate([np.zeros(0, np.uint8), *(each.times for each in holders)]),
            overall_rarity=self.rarity,
        )


def look_up(views: Sequence[View], terms: Sequence[int]) -> list[Lookup]:
    found = [view.index.keywords.holders(terms, view.visible) for view in views]
    total = sum(int(np.count_nonzero(view.entries)) for view in views)
    holding = np.array([sum(len(each[place].row) for each in found) for place in range(len(terms))], int)
    kept = np.argsort(np.where(holding, holding, total + 1), kind="stable")[:_MOST_TERMS]
    kept = kept[(holding[kept].cumsum() - holding[kept] < _MOST_POSTINGS) | (holding[kept] == 0)]
    # A word that occurs nowhere counts against every entry, but no more than the rarest real one would.
    rarity = _rarity(np.maximum(holding[kept], 1), total)
    return [Lookup(view, [each[place] for place in kept], rarity) for view, each in zip(views, found, strict=True)]


def rare_terms_held(view: View, terms: Sequence[int], rows: Ints) -> Floats:
    """For each of a few rows, the summed rarity of the terms that it holds."""
    (lookup,) = look_up([view], terms)
    holders = np.concatenate([rows[:0], *(each.row for each in lookup.holders)])
    rarities = np.repeat(lookup.rarity, [len(each.row) for each in lookup.holders])
    asked, line = np.unique(rows, return_inverse=True)
    kept = np.isin(holders, asked, kind="table")
    return np.bincount(asked.searchsorted(holders[kept]), rarities[kept], len(asked)).astype(float)[line]


def _rarity(holding: Ints, total: int) -> Floats:
    rarity: Floats = np.log1p((np.maximum(total - holding, 0) + 0.5) / (holding + 0.5))
    return rarity


def _presence(times: Floats | Ints, relative_lengths: Floats) -> Floats:
    """1 for a term that a text of average length holds once. Each repeat adds less."""
    presence: Floats = times * (_K1 + 1) / (times + _K1 * (1 - _B + _B * relative_lengths))
    return presence
