"""The two direct signals, keywords and vectors, for one family of entries in one partition."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from teamgraph_contracts.operations.search import Share
from teamgraph_memory.index.arrays import Floats, Ints, best, scaled
from teamgraph_memory.index.keywords import Selection, rarity
from teamgraph_memory.search.query import Query
from teamgraph_memory.search.scope import View

DEPTH = 400
"""How many direct matches of a family are ranked."""
_MOST_TERMS = 32
_UNRELATED_COSINE = 0.1
_LEAST_COSINE = 0.2


class Clue(NamedTuple):
    """One reason to rank an entry higher: a value from 0 to 1 for each candidate, and what a full one is worth."""

    share: Share
    weight: float
    values: Floats


@dataclass(frozen=True)
class Matches:
    """Each array has an item for every row, and is 0 outside the selection."""

    view: View
    query: Query
    selection: Selection
    weights: Mapping[str, float]
    coverage: Floats
    """BM25 as a share of what holding each of the query's words once would score."""
    cosine: Floats
    keyword: Floats
    """Like `vector` and `direct`, relative to the family's best, which has 1."""
    vector: Floats
    direct: Floats
    best: Ints

    @property
    def strength(self) -> float:
        """How well the family answers at all. Unlike the rest, it compares between families."""
        return float(fitness(self.coverage[self.best], self.cosine[self.best]).max(initial=0))


def fitness(coverage: Floats, cosine: Floats) -> Floats:
    """From 0 to 1. Where there is no vector, the words speak for both."""
    words = np.minimum(coverage, 1)
    return np.where(cosine != 0, (words + np.maximum(cosine, 0)) / 2, 0.8 * words)


def term_weights(views: Sequence[View], query: Query) -> dict[str, float]:
    """The rarity of each term among all that the caller may read. Of a long query, the rarest that occur."""
    readable = [(view.index.keywords, view.readable()) for view in views]
    total = sum(int(np.count_nonzero(selection.rows)) for _, selection in readable)
    counts = {term: sum(keywords.frequency(term, among) for keywords, among in readable) for term in query.terms}
    rarest = sorted(counts, key=lambda term: counts[term] or total + 1)[:_MOST_TERMS]
    # A word that occurs nowhere counts against every entry, but no more than the rarest real one would.
    return {term: rarity(counts[term] or 1, total) for term in rarest}


def match(
    view: View, query: Query, selection: Selection, weights: Mapping[str, float], vector: Floats | None
) -> Matches:
    coverage = view.index.keywords.scores(weights, selection, DEPTH) / (sum(weights.values()) or 1)
    keyword = scaled(coverage)
    cosine = near = np.zeros_like(coverage)
    if vector is not None:
        cosine = view.index.matrix.cosines(vector, selection.rows)
        # Models differ in how alike they find unrelated texts. A small family cannot show that, so a guess joins in.
        usual = (cosine.sum() + 10 * _UNRELATED_COSINE) / (np.count_nonzero(cosine) + 10)
        # An entry whose vector is pending must not sink for that.
        near = np.where(cosine != 0, scaled(np.maximum(cosine - usual, 0)), keyword)
    direct = scaled(keyword + near)
    found = best(direct * ((coverage > 0) | (cosine >= _LEAST_COSINE)), DEPTH)
    return Matches(view, query, selection, weights, coverage, cosine, keyword, near, direct, found)
