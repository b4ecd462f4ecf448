"""The two direct signals, keywords and vectors, for one family of entries in one partition."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from teamgraph_contracts.operations.search import Share, Signal
from teamgraph_memory.index.arrays import Floats, Ints, Mask, best, distinct, highest, scaled
from teamgraph_memory.search.bm25 import Lookup, Occurrences
from teamgraph_memory.search.names import named_rows
from teamgraph_memory.search.query import Query
from teamgraph_memory.search.scope import View

DEPTH = 200
"""How many direct matches of a family are ranked."""
_SHORTLIST = 2000
_COMPARED_WHOLE = 10_000
"""A family up to this size is compared with the query's vector entry by entry. Of a larger one, a shortlist is."""
_SAMPLE = 500
_UNRELATED_COSINE = 0.1
_LEAST_COSINE = 0.2


class Clue(NamedTuple):
    """One reason to rank an entry higher: a value from 0 to 1 for each candidate, and what a full one is worth."""

    share: Share
    weight: float
    values: Floats


def points(clues: Iterable[Clue]) -> Floats:
    """A logarithm of each candidate's odds of being what is sought."""
    total: Floats = np.sum([clue.weight * clue.values for clue in clues], axis=0)
    return total


@dataclass(frozen=True)
class Matches:
    """Each array of scores has an item for every row, and is 0 outside the selection or its shortlist."""

    view: View
    query: Query
    without: Collection[Signal]
    selection: Mask
    words: Occurrences
    """In the whole family, whatever the search's filters."""
    best: Ints
    coverage: Floats
    """BM25 as a share of what holding each of the query's words once would score."""
    cosine: Floats
    keyword: Floats
    """Like `vector` and `direct`, relative to the family's best, which has 1."""
    vector: Floats
    direct: Floats

    def heeded(self, clues: Mapping[str, Clue]) -> list[Clue]:
        return [clue for clue in clues.values() if clue.share not in self.without]

    @cached_property
    def named(self) -> Ints:
        return named_rows(self.view, self.query)

    @cached_property
    def strength(self) -> float:
        """How well the family answers at all. Unlike the rest, it compares between families."""
        return float(fitness(self.coverage[self.best], self.cosine[self.best]).max(initial=0))


def fitness(coverage: Floats, cosine: Floats) -> Floats:
    """From 0 to 1. Where there is no vector, the words speak for both."""
    words = np.minimum(coverage, 1)
    return np.where(cosine != 0, (words + np.maximum(cosine, 0)) / 2, 0.8 * words)


def match(
    lookup: Lookup,
    query: Query,
    family: Mask,
    vector: Floats | None,
    without: Collection[Signal] = (),
    *,
    of_files: bool = False,
) -> Matches:
    view, words = lookup.view, lookup.within(family)
    matrix = view.index.file_matrix if of_files else view.index.matrix
    is_wanted, scores = view.wanted.take(words.rows), words.scores()
    places: Ints = np.flatnonzero(is_wanted)
    sample = words.rows[places[:: len(places) // _SAMPLE + 1]]
    if is_large := len(places) > _COMPARED_WHOLE:
        shortlisted = [highest(scores * is_wanted, _SHORTLIST)]
        if vector is not None:
            shortlisted.append(highest(matrix.likeness(vector, words.rows) * is_wanted, _SHORTLIST))
        places = distinct(shortlisted)
    rows, coverage, keyword = words.rows[places], words.coverage()[places], scaled(scores[places])
    cosine = near = np.zeros_like(coverage)
    if vector is not None:
        cosine = matrix.cosines(vector, rows)
        usual = _usual(matrix.cosines(vector, sample) if is_large else cosine)
        # An entry whose vector is pending must not sink for that.
        near = np.where(cosine != 0, scaled(np.maximum(cosine - usual, 0)), keyword)
    direct = scaled(keyword + near)

    def by_row(values: Floats) -> Floats:
        spread = np.zeros(len(family), np.float32)
        spread[rows] = values
        return spread

    found = best(direct * ((coverage > 0) | (cosine >= _LEAST_COSINE)), DEPTH)
    signals = map(by_row, (coverage, cosine, keyword, near, direct))
    return Matches(view, query, without, family & view.wanted, words, rows[found], *signals)


def _usual(cosines: Floats) -> float:
    """Models differ in how alike they find unrelated texts. A small family cannot show that, so a guess joins in."""
    return float(cosines.sum() + 10 * _UNRELATED_COSINE) / (int(np.count_nonzero(cosines)) + 10)
