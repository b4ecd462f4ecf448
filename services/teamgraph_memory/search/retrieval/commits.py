"""Picks the commits to rank: by their messages, and by the code that they changed."""

from functools import cached_property

import numpy as np

from teamgraph_memory.index.adjacency import EdgeType
from teamgraph_memory.index.arrays import Floats, Ints, SparseVector, group_max, normalized, top_k, top_k_set, union
from teamgraph_memory.index.commits import LENGTH_TERM, in_file, reference_key, subject_key, symbol_key
from teamgraph_memory.search.parsing import history
from teamgraph_memory.search.parsing.periods import closeness
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.retrieval.bm25 import rare_term_scores
from teamgraph_memory.search.retrieval.files import FileCandidates
from teamgraph_memory.search.retrieval.matching import Matches
from teamgraph_memory.search.scope import IndexView

_TOP_CHUNKS = 20
_TOP_SYMBOLS = 40
_TOP_FILES = 20
_MAX_TERMS = 20
_MIN_QUOTED_WORDS = 4
"""A shorter query may equal a subject by chance."""
_TYPICAL_ADDED_WORDS = 50
_BY_CODE = 100
"""How many commits are ranked for each reason other than their message."""


class CommitCandidates:
    """An array "by row" has an item for each row of the index. `files` is what the same query finds in the code."""

    def __init__(self, matches: Matches, query: Query, files: FileCandidates | None) -> None:
        self.matches = matches
        self.view, self.query = matches.view, query
        self._files = files if files and len(files.paths) else None
        self._row_count = len(self.view.index.rows)

    def by_message(self) -> Ints:
        return union([self.matches.top, top_k_set(np.where(self.matches.selection, self.referenced, 0), _BY_CODE)])

    def by_code_or_date(self) -> Ints:
        """Return further candidates, whose messages may have no word of the query."""
        recency = normalized(self.view.index.rows["time"].clip(0))
        reasons = [self.added, self.symbols, self.best_file * (0.1 + self.matches.combined), self.named_file * recency]
        if self.query.periods:
            reasons.append(closeness(self.view.index.rows["time"], self.query.periods).round(1))
        return union([top_k_set(np.where(self.matches.selection, each, 0), _BY_CODE) for each in reasons])

    @cached_property
    def referenced(self) -> Floats:
        """By row, whether the query gives the commit's hash, pull request or issue."""
        found = np.zeros(self._row_count)
        found[referenced_commits(self.view, self.query)] = 1
        return found

    @cached_property
    def best_file(self) -> Floats:
        """By row, how well the best of the commit's files answers the query."""
        return self._max_over_files(self._files.importance_by_path) if self._files else np.zeros(self._row_count)

    @cached_property
    def named_file(self) -> Floats:
        """By row, whether the commit changed a file that the query names."""
        if not self._files:
            return np.zeros(self._row_count)
        return self._max_over_files(self._files.max_by_path(self._files.names.files))

    @cached_property
    def symbols(self) -> Floats:
        """By row, how well the definitions that the commit changed answer the query. One seldom changed says more."""
        found = np.zeros(self._row_count)
        if not self._files:
            return found
        rows, matching = self.view.index.rows, _matching_symbols(self._files)
        best = matching.top_rows(_TOP_SYMBOLS)
        paths, names = rows.paths.strings, rows.symbols.strings
        keys = [symbol_key(paths[rows["path"][row]], names[rows["symbol"][row]]) for row in best.tolist()]
        changing = self.view.index.commit_keys.posting_lists(keys, self.view.commits)
        for commits, weight in zip(changing, matching.at(best), strict=True):
            found[commits.row] = np.maximum(found[commits.row], weight / max(len(commits.row), 1) ** 0.25)
        return normalized(found)

    @cached_property
    def added(self) -> Floats:
        """By row, how well the lines that the commit added to one of the best files match the query's words."""
        found = np.zeros(self._row_count)
        if not self._files:
            return found
        index, importance = self.view.index, self._files.importance_by_path
        chunks = self._files.matches.term_matrix
        terms, idf = [LENGTH_TERM, *chunks.terms[:_MAX_TERMS]], chunks.idf[:_MAX_TERMS]
        for path in top_k(importance, _TOP_FILES).tolist():
            keys = in_file(index.rows.paths.strings[path], terms)
            lengths, *postings = index.added_words.posting_lists(keys, self.view.commits)
            matched = SparseVector.sum(
                [
                    SparseVector(each.row, np.full(len(each.row), weight))
                    for each, weight in zip(postings, idf, strict=True)
                ]
            )
            scores = matched.at(lengths.row) / np.sqrt(1 + lengths.frequency / _TYPICAL_ADDED_WORDS)
            found[lengths.row] = np.maximum(found[lengths.row], scores * importance[path] ** 0.15)
        return normalized(found)

    def _max_over_files(self, by_path: Floats) -> Floats:
        changes = self.view.changes
        return group_max(changes.commit, by_path[changes.path], self._row_count)


def referenced_commits(view: IndexView, query: Query) -> Ints:
    return rare_term_scores(view, view.index.commit_keys, map(reference_key, history.references(query))).rows


def quoted_commits(view: IndexView, query: Query) -> Ints:
    """Return the commits whose subject the query is."""
    keys = [subject_key(query.text)] if len(query.text.split()) >= _MIN_QUOTED_WORDS else []
    return rare_term_scores(view, view.index.commit_keys, keys).rows


def _matching_symbols(files: FileCandidates) -> SparseVector:
    """Weigh the definitions that the query names or describes, and those that overlap its best chunks."""
    rows, chunks = files.view.index.rows, files.matches.top
    credit = normalized(files.matches.combined[chunks] ** 3 * np.sqrt(files.importance_by_path[files.path_of[chunks]]))
    best = top_k(credit, _TOP_CHUNKS)
    chunks, credit = chunks[best], credit[best]
    defined = files.view.edges(files.names.file_rows[files.path_of[chunks]]).of_type(EdgeType.DEFINED_IN.reverse)
    first = np.maximum(rows["start_line"][defined.target], rows["start_line"][chunks][defined.source])
    last = np.minimum(rows["end_line"][defined.target], rows["end_line"][chunks][defined.source])
    overlapping = defined.where(first <= last)
    symbols, inverse = np.unique(overlapping.target, return_inverse=True)
    in_chunks = SparseVector(symbols, group_max(inverse, credit[overlapping.source], len(symbols)))
    return SparseVector.sum([in_chunks, files.names.symbols, files.symbol_overlap])
