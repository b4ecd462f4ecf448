"""Picks the files to rank. A file is ranked whole, and its best chunks are chosen afterwards."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from teamgraph_memory.index.adjacency import Edges, EdgeType
from teamgraph_memory.index.arrays import Floats, Ints, SparseVector, group_max, normalized, top_k_set, union
from teamgraph_memory.index.roles import Role
from teamgraph_memory.index.terms import stems
from teamgraph_memory.search.model import RankingFeature
from teamgraph_memory.search.parsing import intent
from teamgraph_memory.search.retrieval.matching import Matches
from teamgraph_memory.search.retrieval.names import NameMatches

_SOURCES, _AUXILIARY, _EXTRA = 50, 40, 10
"""How many files are ranked. Sources have a quota of their own, since documents and tests repeat their words."""
_MAX_OVER_SOURCE = 1.3
_AUXILIARY_PENALTY = 3
_FILE_K1 = 2.5
"""BM25's k1 for a whole file, which repeats the words of its subject far more often than a chunk does."""
_ENTRY_POINTS = frozenset({"index", "__init__", "mod", "lib", "main"})


class PathStems(NamedTuple):
    name: Sequence[str]
    """The stems of the file's name. A folder's entry point goes by the folder's name."""
    folder: Sequence[str]
    depth: int


class FileCandidates:
    """An array "by path" has an item for each code of a path in the index. The others have one for each candidate."""

    def __init__(self, matches: Matches, names: NameMatches, pagerank: SparseVector) -> None:
        self.matches = matches
        self.names = names
        self.pagerank = pagerank
        self.view, self.query = matches.view, matches.query
        rows, chunks = self.view.index.rows, matches.term_matrix.rows
        self.path_of: Ints = rows["path"]
        """The code of each row's path."""
        self.path_count = len(rows.paths.strings)
        self.role_by_path: Ints = rows["role"][names.file_rows]
        self.roles_asked_for = intent.roles_asked_for(self.query)

        path_by_chunk = self.path_of.take(chunks).astype(np.intp)
        self.chunks_by_path = np.bincount(path_by_chunk, minlength=self.path_count)
        self.term_matrix = matches.term_matrix.grouped(path_by_chunk, self.path_count, _FILE_K1)
        """The query's terms by path, with each file as one document."""
        self._is_wanted = np.zeros(self.path_count, np.bool_)
        self._is_wanted[path_by_chunk[matches.selection.take(chunks)]] = True
        self._is_wanted &= names.file_rows >= 0

        self.first_pass = self._first_pass_features()
        self.rough_score = self._rough_score()
        self.paths = self._pick_candidates()
        """The candidates, as the codes of their paths."""
        self.rows = names.file_rows[self.paths]
        self.roles = self.role_by_path[self.paths]

    @cached_property
    def path_stems(self) -> list[PathStems]:
        return [_path_stems(self.view.index.rows.paths.strings[code]) for code in self.paths.tolist()]

    @cached_property
    def edges(self) -> Edges:
        return self.view.edges(self.rows)

    @cached_property
    def symbol_overlap(self) -> SparseVector:
        """How nearly the name of each of the candidates' symbols says what the headline says, and nothing else."""
        rows, asked = self.view.index.rows, self.query.headline.stems
        symbols = self.edges.of_type(EdgeType.DEFINED_IN.reverse).target
        shared, in_name = rows.symbols.shared_stems(rows["symbol"][symbols], asked)
        values = shared**2 / np.maximum(in_name, 1) * self.names.prominence(symbols) / (len(asked) or 1)
        return SparseVector.of(symbols[shared > 0], values[shared > 0])

    @cached_property
    def name_scores(self) -> tuple[Floats, Floats, Floats]:
        """How nearly the headline says each candidate's name, its folder's name, and the name of one of its symbols."""
        headline = self.query.headline
        file_name = np.array([headline.share_of(path.name) for path in self.path_stems])
        folder_name = np.array([headline.share_of(path.folder) for path in self.path_stems])
        return file_name, folder_name, self.max_by_path(self.symbol_overlap)[self.paths]

    @cached_property
    def importance_by_path(self) -> Floats:
        """Each candidate's rough importance, which it passes as credit to the files that it uses and to its commits."""
        penalty = np.where(self.roles == Role.SOURCE, 0, _AUXILIARY_PENALTY)
        rough = self.rough_score[self.paths] + 2 * np.sum(self.name_scores, axis=0) - penalty
        credit = np.zeros(self.path_count)
        credit[self.paths] = np.exp((rough - rough.max()) / 2)
        return credit

    def sum_by_path(self, scores: SparseVector) -> Floats:
        return np.bincount(self.path_of[scores.rows], scores.weights, self.path_count).astype(float)

    def max_by_path(self, scores: SparseVector) -> Floats:
        return group_max(self.path_of.take(scores.rows), scores.weights, self.path_count)

    def relative(self, by_path: Floats, floor: float = 0) -> Floats:
        return relative_to_source(np.where(self._is_wanted, by_path, 0), self.role_by_path, floor)

    def _first_pass_features(self) -> dict[str, RankingFeature]:
        """Compute, by path, the features that also pick the candidates. Any other belongs in `features.files`."""
        matches, names, scored = self.matches, self.names, self.matches.scored
        in_file = self.term_matrix.scores(dict.fromkeys(self.query.headline.terms, 1))
        in_chunk = self.max_by_path(SparseVector(scored, matches.keyword[scored]))
        by_vector = self.max_by_path(SparseVector(scored, matches.vector[scored]))
        # Between a sum, which favours long files, and a mean, which favours short ones.
        throughout = self.sum_by_path(SparseVector(scored, matches.combined[scored] ** 2))
        throughout /= np.sqrt(np.maximum(self.chunks_by_path, 1))
        defines = self.max_by_path(names.headline_symbols) if self.query.is_name else np.zeros(self.path_count)
        return {
            "headline in file": RankingFeature("keyword", self.relative(in_file)),
            "text in chunk": RankingFeature("keyword", self.relative(in_chunk)),
            "words in a row": RankingFeature("keyword", normalized(self.max_by_path(names.compounds))),
            "quoted message": RankingFeature("keyword", self.max_by_path(names.quoted)),
            "path named": RankingFeature("keyword", np.minimum(self.sum_by_path(names.files), 1)),
            "path in headline": RankingFeature("keyword", np.minimum(self.sum_by_path(names.headline_files), 1)),
            "traceback": RankingFeature("keyword", self.max_by_path(names.frames) ** 0.25),
            "meaning": RankingFeature("vector", self.relative(by_vector)),
            "matches throughout": RankingFeature("graph", np.sqrt(self.relative(throughout))),
            "defines the query": RankingFeature("graph", np.sqrt(defines)),
        }

    def _rough_score(self) -> Floats:
        """Add up the first-pass features by path, without weights. A file that does not match at all scores 0."""
        features, top = self.first_pass, self.matches.top
        matched = self.max_by_path(SparseVector(top, self.matches.combined[top]))
        lexical = np.sum([each.values for each in features.values() if each.signal == "keyword"], axis=0)
        rest = features["meaning"].values + features["matches throughout"].values + features["headline in file"].values
        return np.where((lexical + matched > 0) & self._is_wanted, lexical + rest, 0)

    def _pick_candidates(self) -> Ints:
        is_source = self.role_by_path == Role.SOURCE
        is_asked_for = np.isin(self.role_by_path, self.roles_asked_for) & self._is_wanted
        sources = top_k_set(np.where(is_source, self.rough_score, 0), _SOURCES)
        auxiliary = top_k_set(np.where(is_source, 0, self.rough_score), _AUXILIARY)
        # "The changelog" may be a file that has no word of the prompt.
        asked_for = top_k_set(np.where(is_asked_for, 1 + self.rough_score, 0), _EXTRA)
        by_pagerank = top_k_set(np.where(self._is_wanted, self.sum_by_path(self.pagerank), 0), _EXTRA)
        return union([sources, auxiliary, asked_for, by_pagerank])


def relative_to_source(values: Floats, roles: Ints, floor: float = 0) -> Floats:
    """Divide by the best source file's value, so that a document with all the words does not flatten the rest."""
    top = max(values.max(where=roles == Role.SOURCE.value, initial=0), values.max() / 2, floor)
    return np.minimum(values / (top or 1), _MAX_OVER_SOURCE)


@lru_cache(maxsize=50_000)
def _path_stems(path: str) -> PathStems:
    *folders, file = path.split("/")
    name = file.lstrip(".").partition(".")[0]
    *_, folder, own_name = ["", *folders] if folders and name in _ENTRY_POINTS else ["", *folders, name]
    return PathStems(stems(own_name), stems(folder), len(folders))
