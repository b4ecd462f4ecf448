"""BM25. Every count and length behind a score is taken over what the caller may read, and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from teamgraph_memory.index.arrays import Floats, Ints, Mask
from teamgraph_memory.index.keywords import Postings
from teamgraph_memory.search.scope import View

_K1, _B = 1.2, 0.75
_MOST_TERMS = 32


@dataclass(frozen=True)
class Occurrences:
    """Where a query's terms occur among some rows."""

    among: Mask
    lengths: Ints
    postings: Postings
    overall_rarity: Floats
    """Of each term among all that the caller may read, so that it compares between families and partitions."""

    def within(self, rows: Mask) -> "Occurrences":
        return replace(self, among=rows, postings=self.postings.take(rows[self.postings.row]))

    @cached_property
    def rarity(self) -> Floats:
        """Of each term among these rows."""
        holding = np.bincount(self.postings.term, minlength=len(self.overall_rarity))
        return _rarity(holding, int(np.count_nonzero(self.among)))

    def scores(self) -> Floats:
        return self._by_row(self.rarity)

    def coverage(self) -> Floats:
        """BM25 as a share of what holding each of the terms once would score."""
        return self._by_row(self.overall_rarity / (self.overall_rarity.sum() or 1))

    def table(self, rows: Ints) -> Floats:
        """What each term (across) adds to the score of each of these rows (down). The row -1 scores nothing."""
        distinct, place = np.unique(rows, return_inverse=True)
        line_of = np.full(len(self.among) + 1, len(distinct), np.int32)
        line_of[distinct] = np.arange(len(distinct))
        table = np.zeros((len(distinct) + 1, len(self.rarity)))
        table[line_of[self.postings.row], self.postings.term] = self._presence
        return table[place] * self.rarity

    def of_groups(self, group_of: Ints, groups: Ints) -> Floats:
        """The scores of some groups of rows, such as files, with each group read as one text."""
        count, width = int(group_of.max()) + 1, len(self.overall_rarity)
        cells = group_of[self.postings.row].astype(int) * width + self.postings.term
        times = np.bincount(cells, self.postings.times, count * width).reshape(count, width)
        lengths = np.bincount(group_of[self._rows], self.lengths[self._rows], count)
        texts = int(np.count_nonzero(lengths))
        presence = _presence(times[groups], lengths[groups, None] * texts / (lengths.sum() or 1))
        scores: Floats = presence @ _rarity(np.count_nonzero(times, axis=0), texts)
        return scores

    @cached_property
    def _rows(self) -> Ints:
        return np.flatnonzero(self.among)

    @cached_property
    def _presence(self) -> Floats:
        average = self.lengths[self._rows].sum() / (len(self._rows) or 1)
        return _presence(self.postings.times, self.lengths[self.postings.row] / (average or 1))

    def _by_row(self, weights: Floats) -> Floats:
        scores = np.bincount(self.postings.row, self._presence * weights[self.postings.term], len(self.among))
        return scores.astype(np.float32)


def occurrences(views: Sequence[View], terms: Sequence[int]) -> list[Occurrences]:
    """For each view. Of a long query, only the rarest terms that occur are kept."""
    entries = [view.visible & (view.index.rows["kind"] > 0) for view in views]
    found = [view.index.keywords.postings(terms, rows) for view, rows in zip(views, entries, strict=True)]
    total = sum(int(np.count_nonzero(rows)) for rows in entries)
    holding = sum((np.bincount(each.term, minlength=len(terms)) for each in found), np.zeros(len(terms), int))
    if len(terms) > _MOST_TERMS:
        kept = np.argsort(np.where(holding, holding, total + 1), kind="stable")[:_MOST_TERMS]
        place = np.full(len(terms), -1)
        place[kept] = np.arange(len(kept))
        found = [each._replace(term=place[each.term]).take(place[each.term] >= 0) for each in found]
        holding = holding[kept]
    # A word that occurs nowhere counts against every entry, but no more than the rarest real one would.
    rarity = _rarity(np.maximum(holding, 1), total)
    return [
        Occurrences(rows, view.index.keywords.lengths, postings, rarity)
        for view, rows, postings in zip(views, entries, found, strict=True)
    ]


def _rarity(holding: Ints, total: int) -> Floats:
    rarity: Floats = np.log1p((np.maximum(total - holding, 0) + 0.5) / (holding + 0.5))
    return rarity


def _presence(times: Floats | Ints, relative_lengths: Floats) -> Floats:
    """1 for a term that a text of average length holds once. Each repeat adds less."""
    presence: Floats = times * (_K1 + 1) / (times + _K1 * (1 - _B + _B * relative_lengths))
    return presence
