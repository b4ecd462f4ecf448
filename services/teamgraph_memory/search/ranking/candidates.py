"""Finds each family's candidates for a query, and computes their features."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from teamgraph_contracts.operations.search import Kind, Signal
from teamgraph_memory.index.arrays import Ints, SparseVector, union
from teamgraph_memory.index.documents import FILE_KINDS
from teamgraph_memory.search.features import commits, files, notes, turns
from teamgraph_memory.search.model import RankingFeature
from teamgraph_memory.search.parsing import history, intent
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.retrieval.bm25 import QueryPostings, read_message_postings, read_postings
from teamgraph_memory.search.retrieval.commits import CommitCandidates, referenced_commits
from teamgraph_memory.search.retrieval.embedding import QueryEmbeddings
from teamgraph_memory.search.retrieval.files import FileCandidates
from teamgraph_memory.search.retrieval.matching import Matches, match
from teamgraph_memory.search.retrieval.names import NameMatches
from teamgraph_memory.search.retrieval.pagerank import personalized_pagerank
from teamgraph_memory.search.scope import IndexView

Family = Literal["notes", "files", "turns", "commits"]
"""Kinds of entry that are ranked by the same features."""

_KINDS: dict[Family, Sequence[Kind]] = {
    "notes": ("note", "decision", "constraint", "rule"),
    "files": FILE_KINDS,
    "turns": ("conversation",),
}
_MODULES = {"notes": notes, "turns": turns}
_PAGERANK_CANDIDATES = 30
_SEED_MATCHES = 30
_SEED_MATCHES_WEIGHT = 0.05
"""The total weight of the best matches as PageRank seeds. Each name in the prompt has up to 1."""
_INHERITED_STRENGTH = 0.75
_MIN_VECTOR_SHARE = 0.95
"""Files or commits are compared by vector once this share has one. Before, the few that have one would stand out."""


@dataclass(frozen=True)
class Candidates:
    family: Family
    matches: Matches
    rows: Ints
    """Entries, or for `files` the rows of whole files."""
    features: dict[str, RankingFeature]
    strength: float
    """How well the family answers the query, from 0 to 1."""
    files: FileCandidates | None

    @property
    def weights_name(self) -> str:
        """The section of weights.json that scores these."""
        name: str = self.family
        if self.files:
            name += ", to look up" if intent.is_lookup(self.matches.query) else ", to change"
        return name if self.matches.has_vectors else f"{name}, without vectors"


def find_candidates(
    views: Sequence[IndexView], query: Query, embeddings: QueryEmbeddings, without: Collection[Signal] = ()
) -> Iterator[Candidates]:
    """Yield the candidates of each family that has any, in each view. `find_commits` finds the commits."""
    terms = () if "keyword" in without else query.terms
    for postings in read_postings(views, terms, preferred=len(query.headline.terms)):
        if not (matched := dict(_match_families(postings, query, embeddings))):
            continue
        view, names = postings.view, NameMatches(postings.view, query if terms else Query(""))
        pagerank = personalized_pagerank(view, *([] if "pagerank" in without else _seeds(names, matched)))
        # An entry that PageRank reaches from a good match of another family inherits some of that match's strength.
        inherited = _INHERITED_STRENGTH * max(matches.strength for matches in matched.values())
        top_pagerank = pagerank.where(view.wanted).weights.max(initial=0) or 1
        for family, matches in matched.items():
            reached = pagerank.where(matches.selection)
            strength = max(matches.strength, inherited * reached.weights.max(initial=0) / top_pagerank)
            picked = FileCandidates(matches, names, pagerank) if family == "files" else None
            rows = picked.rows if picked else _entries(family, matches, reached, without)
            if len(rows):
                features = files.features(picked) if picked else _MODULES[family].features(matches, rows, pagerank)
                yield Candidates(family, matches, rows, _enabled(features, without), strength, picked)


def find_commits(
    view: IndexView,
    query: Query,
    embeddings: QueryEmbeddings,
    others: Sequence[Candidates],
    without: Collection[Signal] = (),
) -> Candidates | None:
    """Return a view's candidates among commits. `others` are those of the other families, which commits never alter.

    Unless the search asks for history, a commit must have every word of the query.
    """
    if not (view.commits & view.wanted).any():
        return None
    subject, vectors = history.subject(query), view.index.file_matrix
    postings = read_message_postings(view, () if "keyword" in without else subject.terms, len(subject.headline.terms))
    is_wanted, complete = is_history_wanted(view, query), _with_every_term(postings)
    if not is_wanted and not len(complete):
        return None
    embedding = embeddings.files if vectors.share_present(view.commits) >= _MIN_VECTOR_SHARE else None
    matches = match(postings, subject, view.commits, vectors, embedding)
    picked = CommitCandidates(matches, query, _files_of(view, query, embeddings, others, without))
    rows = picked.by_message()
    if not is_wanted:
        rows = np.intersect1d(rows, complete)
    elif "graph" not in without:
        rows = union([rows, picked.by_code_or_date()])
    if not len(rows):
        return None
    strength = max(matches.strength, picked.referenced[rows].max())
    return Candidates("commits", matches, rows, _enabled(commits.features(picked, rows), without), strength, None)


def is_history_wanted(view: IndexView, query: Query) -> bool:
    """Return whether a search asks for commits: by its question, by a hash or number, or by a filter."""
    scope = view.scope
    if "commit" in scope.kinds or scope.since or scope.until or history.asks_about_history(query):
        return True
    return bool(len(referenced_commits(view, query))) and not intent.is_report(query)


def _with_every_term(postings: QueryPostings) -> Ints:
    term_counts = np.bincount(np.concatenate([np.zeros(0, int), *(each.row for each in postings.posting_lists)]))
    return np.flatnonzero(term_counts == len(postings.terms))


def _files_of(
    view: IndexView,
    query: Query,
    embeddings: QueryEmbeddings,
    others: Sequence[Candidates],
    without: Collection[Signal],
) -> FileCandidates | None:
    """Return the files that the query finds, even if a filter keeps them from being hits."""
    if view.scope.kinds or view.scope.since or view.scope.until:
        view = IndexView(view.index, replace(view.scope, kinds=FILE_KINDS, since=None, until=None))
        others = list(find_candidates([view], query, embeddings, without))
    return next((each.files for each in others if each.files and each.files.view is view), None)


def _enabled(features: Mapping[str, RankingFeature], without: Collection[Signal]) -> dict[str, RankingFeature]:
    return {name: each for name, each in features.items() if each.signal not in without}


def _match_families(
    postings: QueryPostings, query: Query, embeddings: QueryEmbeddings
) -> Iterator[tuple[Family, Matches]]:
    view = postings.view
    for family, embedding in zip(_KINDS, (embeddings.notes, embeddings.files, embeddings.turns), strict=True):
        if ((rows := view.of_kinds(_KINDS[family])) & view.wanted).any():
            vectors = view.index.file_matrix if family == "files" else view.index.matrix
            is_ready = family != "files" or vectors.share_present(rows) >= _MIN_VECTOR_SHARE
            yield family, match(postings, query, rows, vectors, embedding if is_ready else None)


def _seeds(names: NameMatches, matched: Mapping[Family, Matches]) -> Iterator[SparseVector]:
    """Yield PageRank's seeds: what the prompt names, and faintly the best matches, which lead to other families."""
    yield from (names.symbols, names.headline_symbols, names.frames, names.files)
    yield SparseVector(names.quoted.rows, names.quoted.weights**2)
    if list(matched) != ["files"]:
        leading = [(each, each.top[:_SEED_MATCHES]) for each in matched.values()]
        scores = [SparseVector(rows, (each.strength * each.combined[rows]) ** 3) for each, rows in leading]
        yield SparseVector.sum(scores).with_total(_SEED_MATCHES_WEIGHT)


def _entries(family: Family, matches: Matches, pagerank: SparseVector, without: Collection[Signal]) -> Ints:
    found = [matches.top, pagerank.top_rows(_PAGERANK_CANDIDATES)]
    rows = union(found if "graph" in without else [*found, _MODULES[family].expand(matches)])
    return rows[matches.selection[rows]]
