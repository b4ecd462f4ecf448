"""BM25. Every count and length behind a score is taken over what the caller may read, and nothing else."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from teamgraph_memory.index.arrays import Floats, Ints, Mask, SparseVector
from teamgraph_memory.index.inverted import InvertedIndex, PostingList
from teamgraph_memory.search.scope import IndexView

_K1, _B = 1.2, 0.75
# Of a long query the rarest terms are kept. The common ones say the least and cost the most.
_MAX_TERMS = 100
_MAX_POSTINGS = 50_000


@dataclass(frozen=True)
class TermMatrix:
    """A sparse matrix of the query's term frequencies in some documents."""

    rows: Ints
    """The row of each document."""
    lengths: Ints
    terms: Sequence[int]
    global_idf: Floats
    """Each term's IDF among all that the caller may read, so that it compares between families and partitions."""
    term: Ints
    """For each posting, its position in `terms`, in ascending order."""
    document: Ints
    """For each posting, its position in `rows`."""
    frequency: Ints
    k1: float = _K1

    @cached_property
    def idf(self) -> Floats:
        """Each term's IDF among these documents."""
        return _idf(self.document_frequency, self.document_count)

    @cached_property
    def document_count(self) -> int:
        return int(np.count_nonzero(self.lengths))

    @cached_property
    def document_frequency(self) -> Ints:
        return np.diff(self.term.searchsorted(np.arange(len(self.terms) + 1)))

    def scores(self, weights: Mapping[int, float]) -> Floats:
        """Return each document's BM25 score, given a weight for each term that counts."""
        return self._weighted_sum(self.idf * np.array([weights.get(term, 0) for term in self.terms]))

    def coverage(self) -> Floats:
        """Return each document's BM25 score as a share of what containing each of the terms once would score."""
        return self._weighted_sum(self.global_idf / (self.global_idf.sum() or 1))

    def term_scores(self, rows: Ints) -> Floats:
        """Return a table of what each term (across) adds to the score of each row (down). Unknown rows score 0."""
        unique, inverse = np.unique(rows, return_inverse=True)
        postings = np.flatnonzero(np.isin(self.rows, unique)[self.document])
        table = np.zeros((len(unique), len(self.terms)))
        table[unique.searchsorted(self.rows[self.document[postings]]), self.term[postings]] = self._saturation[postings]
        return table[inverse] * self.idf

    def grouped(self, group_of: Ints, count: int, k1: float) -> "TermMatrix":
        """Merge the documents into `count` groups, such as files. `group_of` has an item for each document."""
        cells = np.bincount(self.term * count + group_of.take(self.document), self.frequency)
        filled = np.flatnonzero(cells > 0)
        term, group = np.divmod(filled, count)
        lengths, frequency = np.bincount(group_of, self.lengths, count).astype(np.int32), cells[filled].astype(np.int32)
        return TermMatrix(np.arange(count), lengths, self.terms, self.global_idf, term, group, frequency, k1)

    @cached_property
    def _saturation(self) -> Floats:
        """BM25's term-frequency saturation, for each posting."""
        average = np.float32((self.lengths.sum() or 1) / max(self.document_count, 1))
        tf, lengths = self.frequency.astype(np.float32), self.lengths.take(self.document).astype(np.float32) / average
        saturation: Floats = tf * (self.k1 + 1) / (tf + self.k1 * (1 - _B + _B * lengths))
        return saturation

    def _weighted_sum(self, term_weights: Floats) -> Floats:
        by_posting = self._saturation * np.repeat(term_weights, self.document_frequency)
        return np.bincount(self.document, by_posting, len(self.rows)).astype(np.float32)


@dataclass(frozen=True)
class QueryPostings:
    """The posting lists of a query's terms, in all that the caller may read of one partition."""

    view: IndexView
    field: InvertedIndex
    terms: Sequence[int]
    posting_lists: Sequence[PostingList]
    idf: Floats

    def matrix(self, among: Mask) -> TermMatrix:
        rows, lists = np.flatnonzero(among), [each.among(among) for each in self.posting_lists]
        document_of = np.empty(len(among), np.intp)
        document_of[rows] = np.arange(len(rows))
        return TermMatrix(
            rows=rows,
            lengths=self.field.lengths.take(rows),
            terms=self.terms,
            global_idf=self.idf,
            term=np.repeat(np.arange(len(lists)), [len(each.row) for each in lists]),
            document=document_of.take(np.concatenate([rows[:0], *(each.row for each in lists)])),
            frequency=np.concatenate([np.zeros(0, np.uint8), *(each.frequency for each in lists)]),
        )


def read_postings(views: Sequence[IndexView], terms: Sequence[int], preferred: int = 0) -> list[QueryPostings]:
    """Read the posting lists of the rarest terms in each view. The first `preferred` terms go before all others."""
    total = sum(int(np.count_nonzero(view.entries)) for view in views)
    return _read([(view, view.index.keywords) for view in views], total, terms, preferred)


def read_message_postings(view: IndexView, terms: Sequence[int], preferred: int = 0) -> QueryPostings:
    """Do as `read_postings` does, among the messages of commits."""
    return _read([(view, view.index.messages)], int(np.count_nonzero(view.commits)), terms, preferred)[0]


def _read(
    fields: Sequence[tuple[IndexView, InvertedIndex]], total: int, terms: Sequence[int], preferred: int
) -> list[QueryPostings]:
    found = [field.posting_lists(terms, view.visible) for view, field in fields]
    df = np.array([sum(len(lists[at].row) for lists in found) for at in range(len(terms))], int)
    kept = np.lexsort((df, np.arange(len(terms)) >= preferred, df == 0))[:_MAX_TERMS]
    kept = kept[(df[kept].cumsum() - df[kept] < _MAX_POSTINGS) | (df[kept] == 0)]
    # A word that occurs nowhere counts against every entry, but no more than the rarest real one would.
    idf = _idf(np.maximum(df[kept], 1), total)
    return [
        QueryPostings(view, field, [terms[at] for at in kept], [lists[at] for at in kept], idf)
        for (view, field), lists in zip(fields, found, strict=True)
    ]


def rare_term_scores(view: IndexView, field: InvertedIndex, terms: Iterable[int]) -> SparseVector:
    """Score the rows that contain any of the terms. Each term adds 1 / sqrt(document frequency)."""
    lists = field.posting_lists(field.known(terms), view.visible)
    df = np.array([len(each.row) for each in lists], int)
    rows = np.concatenate([df[:0], *(each.row for each in lists)])
    return SparseVector.of(rows, np.repeat(1 / np.sqrt(np.maximum(df, 1)), df))


def _idf(document_frequency: Ints, total: int) -> Floats:
    idf: Floats = np.log1p((np.maximum(total - document_frequency, 0) + 0.5) / (document_frequency + 0.5))
    return idf
