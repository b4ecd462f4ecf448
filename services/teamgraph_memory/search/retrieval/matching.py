"""The two direct signals, keywords and vectors, for one family of entries in one partition."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from teamgraph_memory.index.arrays import Floats, Ints, Mask, best, distinct, highest, scaled
from teamgraph_memory.index.matrix import Matrix
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.retrieval.bm25 import Lookup, Occurrences
from teamgraph_memory.search.retrieval.embedding import QueryVector
from teamgraph_memory.search.scope import View

DEPTH = 200
"""How many direct matches of a family are ranked."""
_SHORTLIST = 1000
_COMPARED_WHOLE = 10_000
"""A family up to this size is compared with the query's vector entry by entry. Of a larger one, a shortlist is."""
_SAMPLE = 200
_LEAST_SIMILARITY = 0.35
_LEAST_ALONE = 0.15
"""When no entry has a word of the query, this much more similarity is asked for with each tenfold of entries."""
COSINE_OF_AN_ANSWER = 0.55
"""What a similarity of 1 counts for beside coverage, which seldom reaches 1 either."""


@dataclass(frozen=True)
class Matches:
    """Each array of scores has an item for every row, and is 0 outside the selection or its shortlist."""

    view: View
    query: Query
    selection: Mask
    words: Occurrences
    """In the whole family, whatever the search's filters."""
    compared: Ints
    """The selection's rows, or their shortlist."""
    best: Ints
    has_vectors: bool
    coverage: Floats
    """BM25 as a share of what holding each of the query's words once would score."""
    cosine: Floats
    similarity: Floats
    """The cosine on a scale that holds for any model: 0 for an unrelated text, and 1 for a typical answer."""
    keyword: Floats
    """Like `vector` and `direct`, relative to the family's best, which has 1."""
    vector: Floats
    direct: Floats

    @cached_property
    def strength(self) -> float:
        """How well the family answers at all, from 0 to 1. Unlike the rest, it compares between families."""
        words = np.minimum(self.coverage[self.best], 1)
        meaning = np.clip(COSINE_OF_AN_ANSWER * self.similarity[self.best], 0, 1)
        return float(np.where(self.cosine[self.best] != 0, (words + meaning) / 2, 0.8 * words).max(initial=0))


def match(lookup: Lookup, query: Query, family: Mask, matrix: Matrix, vector: QueryVector | None) -> Matches:
    """Score the wanted rows of a family, whose vectors are in `matrix`."""
    view, words = lookup.view, lookup.within(family)
    is_wanted, scores = view.wanted.take(words.rows), words.scores(query.term_weights)
    places: Ints = np.flatnonzero(is_wanted)
    wanted, sample = len(places), words.rows[places[:: len(places) // _SAMPLE + 1]]
    if is_large := wanted > _COMPARED_WHOLE:
        shortlisted = [highest(scores * is_wanted, _SHORTLIST)]
        if vector:
            shortlisted.append(highest(matrix.likeness(vector.values, words.rows) * is_wanted, _SHORTLIST))
        places = distinct(shortlisted)
    rows, coverage, keyword = words.rows[places], words.coverage()[places], scaled(scores[places])
    cosine = similarity = near = np.zeros_like(coverage)
    if vector:
        cosine = matrix.cosines(vector.values, rows)
        similarity = _similarity(vector, cosine)
        usual = _usual(_similarity(vector, matrix.cosines(vector.values, sample)) if is_large else similarity)
        # An entry whose vector is pending must not sink for that.
        near = np.where(cosine != 0, scaled(np.maximum(similarity - usual, 0)), keyword)
    direct = scaled(keyword + near)

    def by_row(values: Floats) -> Floats:
        spread = np.zeros(len(family), np.float32)
        spread[rows] = values
        return spread

    # Among enough entries, some will resemble any nonsense.
    is_by_meaning_alone = bool(words.terms) and not coverage.any()
    least = _LEAST_SIMILARITY + (_LEAST_ALONE * np.log10(max(wanted, 1)) if is_by_meaning_alone else 0)
    found = best(direct * ((coverage > 0) | (similarity >= least)), DEPTH)
    signals = map(by_row, (coverage, cosine, similarity, keyword, near, direct))
    return Matches(view, query, family & view.wanted, words, rows, rows[found], bool(cosine.any()), *signals)


def _similarity(vector: QueryVector, cosines: Floats) -> Floats:
    return np.where(cosines != 0, vector.calibration.scale(cosines), 0)


def _usual(similarities: Floats) -> float:
    """Return the mean, since one project's texts are all somewhat alike. For a small family it stays near 0."""
    return float(similarities.sum()) / (int(np.count_nonzero(similarities)) + 10)
