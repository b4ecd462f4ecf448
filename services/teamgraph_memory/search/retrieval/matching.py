"""The two direct signals, keywords and vectors, for one family of entries in one partition."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from teamgraph_memory.index.arrays import Floats, Ints, Mask, normalized, top_k, top_k_set, union
from teamgraph_memory.index.matrix import VectorMatrix
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.retrieval.bm25 import QueryPostings, TermMatrix
from teamgraph_memory.search.retrieval.embedding import QueryEmbedding
from teamgraph_memory.search.scope import IndexView

MAX_MATCHES = 200
"""How many direct matches of a family are ranked."""
SIMILARITY_WEIGHT = 0.55
"""What a similarity of 1 counts for beside coverage, which seldom reaches 1 either."""
_MAX_EXHAUSTIVE = 10_000
"""A family up to this size is compared with the query's vector entry by entry. Of a larger one, a shortlist is."""
_SHORTLIST = 1000
_SAMPLE = 200
_MIN_SIMILARITY = 0.35
_MIN_SIMILARITY_PER_TENFOLD = 0.15
"""When no entry has a word of the query, the threshold rises by this much with each tenfold of entries."""


@dataclass(frozen=True)
class Matches:
    """Each array of scores has an item for every row, and is 0 outside `scored`."""

    view: IndexView
    query: Query
    selection: Mask
    """The family's rows that pass the search's filters."""
    term_matrix: TermMatrix
    """Covers the whole family, whatever the filters."""
    scored: Ints
    """The selection's rows, or their shortlist."""
    top: Ints
    """The best rows by `combined`, best first."""
    has_vectors: bool
    coverage: Floats
    """BM25 as a share of what containing each of the query's words once would score."""
    cosine: Floats
    similarity: Floats
    """The cosine on a scale that holds for any model: 0 for an unrelated text, and 1 for a typical answer."""
    keyword: Floats
    """BM25. Like `vector` and `combined`, it is relative to the family's best, which has 1."""
    vector: Floats
    combined: Floats

    @cached_property
    def strength(self) -> float:
        """How well the family answers at all, from 0 to 1. Unlike the scores, it compares between families."""
        lexical = np.minimum(self.coverage[self.top], 1)
        semantic = np.clip(SIMILARITY_WEIGHT * self.similarity[self.top], 0, 1)
        return float(np.where(self.cosine[self.top] != 0, (lexical + semantic) / 2, 0.8 * lexical).max(initial=0))


def match(
    postings: QueryPostings, query: Query, family: Mask, vectors: VectorMatrix, embedding: QueryEmbedding | None
) -> Matches:
    """Score the wanted rows of a family."""
    view, term_matrix = postings.view, postings.matrix(family)
    is_wanted, bm25 = view.wanted.take(term_matrix.rows), term_matrix.scores(query.term_weights)
    documents: Ints = np.flatnonzero(is_wanted)
    count, sample = len(documents), term_matrix.rows[documents[:: len(documents) // _SAMPLE + 1]]
    if is_large := count > _MAX_EXHAUSTIVE:
        rough_scores = [bm25, vectors.shared_signs(embedding.values, term_matrix.rows)] if embedding else [bm25]
        documents = union([top_k_set(np.where(is_wanted, each, 0), _SHORTLIST) for each in rough_scores])
    rows = term_matrix.rows[documents]
    coverage, keyword = term_matrix.coverage()[documents], normalized(bm25[documents])
    cosine = similarity = vector = np.zeros_like(coverage)
    if embedding:
        cosine = vectors.cosines(embedding.values, rows)
        similarity = _similarity(embedding, cosine)
        typical = _similarity(embedding, vectors.cosines(embedding.values, sample)) if is_large else similarity
        # One project's texts are all somewhat alike, so the mean is subtracted. For a small family it stays near 0.
        baseline = float(typical.sum()) / (int(np.count_nonzero(typical)) + 10)
        # An entry whose vector is pending must not rank lower for that.
        vector = np.where(cosine != 0, normalized(np.maximum(similarity - baseline, 0)), keyword)
    combined = normalized(keyword + vector)

    def by_row(values: Floats) -> Floats:
        dense = np.zeros(len(family), np.float32)
        dense[rows] = values
        return dense

    threshold = _MIN_SIMILARITY
    if term_matrix.terms and not coverage.any():
        # Among enough entries, some will resemble any nonsense.
        threshold += _MIN_SIMILARITY_PER_TENFOLD * np.log10(max(count, 1))
    top = rows[top_k(np.where((coverage > 0) | (similarity >= threshold), combined, 0), MAX_MATCHES)]
    scores = map(by_row, (coverage, cosine, similarity, keyword, vector, combined))
    return Matches(view, query, family & view.wanted, term_matrix, rows, top, bool(cosine.any()), *scores)


def _similarity(embedding: QueryEmbedding, cosines: Floats) -> Floats:
    return np.where(cosines != 0, embedding.calibration.scale(cosines), 0)
