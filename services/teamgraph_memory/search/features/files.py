"""The features that rank a file. Each has one value for each of `files.paths`."""

import numpy as np

from teamgraph_memory.index.adjacency import EdgeType
from teamgraph_memory.index.arrays import Floats, Ints, SparseVector, normalized, top_k
from teamgraph_memory.index.roles import Role
from teamgraph_memory.search.model import RankingFeature
from teamgraph_memory.search.parsing import intent
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.retrieval.files import FileCandidates, relative_to_source
from teamgraph_memory.search.retrieval.past_changes import message_scores, recent_changes
from teamgraph_memory.search.scope import IndexView

_TOP_IMPORTERS = 15
_TOP_CALLERS = 30
_HALF_SATURATION = 3
_DEPTH_RANGE = 3
_PAGERANK_FLOOR = 0.1
_RECENT_CHANGE_WEIGHT = 3


def features(files: FileCandidates) -> dict[str, RankingFeature]:
    paths, importance = files.paths, files.importance_by_path
    file_name, folder_name, symbol_name = files.name_scores
    pagerank = files.relative(files.sum_by_path(files.pagerank), _PAGERANK_FLOOR)[paths]
    tests = np.where(files.role_by_path == Role.TEST, normalized(files.rough_score) ** 3, 0)
    depth = np.array([path.depth for path in files.path_stems])

    def degree(*types: int) -> Ints:
        return files.edges.of_type(*types).counts(len(paths))

    return {
        **{name: RankingFeature(each.signal, each.values[paths]) for name, each in files.first_pass.items()},
        "file name": RankingFeature("keyword", file_name),
        "folder name": RankingFeature("keyword", folder_name),
        "symbol described": RankingFeature("graph", symbol_name),
        "pagerank": RankingFeature("pagerank", np.sqrt(pagerank)),
        "imported by the best": RankingFeature("graph", _imported_by(files, importance, split_credit=False)),
        "imported by a matching test": RankingFeature("graph", _imported_by(files, tests, split_credit=True)),
        "called by the best": RankingFeature("graph", _called_by(files, importance)),
        **history_features(files.view, files.query, paths, files.roles),
        "size": RankingFeature("prior", _logarithmic(files.chunks_by_path[paths])),
        # How many folders down the file is, against the median of the candidates.
        "deep": RankingFeature("prior", np.clip(0.5 + (depth - np.median(depth)) / _DEPTH_RANGE, 0, 1)),
        "has definitions": RankingFeature("prior", _saturating(degree(EdgeType.DEFINED_IN.reverse))),
        "imports": RankingFeature("prior", _logarithmic(degree(EdgeType.DEPENDS_ON))),
        "is imported": RankingFeature("prior", _logarithmic(degree(EdgeType.DEPENDS_ON.reverse))),
        "in use": RankingFeature("prior", _saturating(degree(EdgeType.READ.reverse, EdgeType.EDITED.reverse))),
        **_role_features(files),
    }


def history_features(view: IndexView, query: Query, paths: Ints, roles: Ints) -> dict[str, RankingFeature]:
    """Return the features that come from commits. In a project without any, they are 0."""
    in_messages = relative_to_source(message_scores(view, query.headline)[paths], roles)
    return {
        "headline in its commits": RankingFeature("keyword", np.sqrt(in_messages)),
        "changed lately": RankingFeature("prior", _logarithmic(_RECENT_CHANGE_WEIGHT * recent_changes(view)[paths])),
    }


def _role_features(files: FileCandidates) -> dict[str, RankingFeature]:
    """Return the indicator features that cross each file's role with the prompt's intent."""
    query, roles, asked = files.query, files.roles, files.roles_asked_for
    asks_how_to, is_auxiliary = intent.asks_how_to(query), roles != Role.SOURCE
    is_asked_for = np.isin(roles, asked) & (not asks_how_to)
    indicators = {
        "not source": is_auxiliary,
        **{role.name.lower(): (roles == role) & ~is_asked_for for role in Role if role != Role.SOURCE},
        "role asked for": is_asked_for,
        "not source, for a report": is_auxiliary & intent.is_report(query),
        "not source, for a fault": is_auxiliary & (intent.is_about_a_fault(query) and not asked),
        "not source, for a how-to": is_auxiliary & asks_how_to,
        "guide, for a how-to": np.isin(roles, [Role.README, Role.DOCUMENT]) & asks_how_to,
    }
    return {name: RankingFeature("prior", mask.astype(float)) for name, mask in indicators.items()}


def _imported_by(files: FileCandidates, credit_by_path: Floats, *, split_credit: bool) -> Floats:
    importers = top_k(credit_by_path, _TOP_IMPORTERS)
    imports = files.view.edges(files.names.file_rows[importers]).of_type(EdgeType.DEPENDS_ON)
    credit = credit_by_path[importers][imports.source]
    if split_credit:
        credit /= np.sqrt(imports.counts(len(importers))[imports.source])
    return files.max_by_path(SparseVector(imports.target, credit))[files.paths]


def _called_by(files: FileCandidates, credit_by_path: Floats) -> Floats:
    chunks, path_of = files.matches.top, files.path_of
    credit = normalized(files.matches.combined[chunks] ** 3 * credit_by_path[path_of[chunks]])
    callers = top_k(credit, _TOP_CALLERS)
    defined = files.view.edges(chunks[callers]).of_type(EdgeType.DEFINES)
    calls = files.view.edges(defined.target).of_type(EdgeType.CALLS, EdgeType.EXTENDS)
    calls = calls.where(path_of[defined.target][calls.source] != path_of[calls.target])
    return files.max_by_path(SparseVector(calls.target, credit[callers][defined.source][calls.source]))[files.paths]


def _logarithmic(counts: Ints | Floats) -> Floats:
    """Scale counts so that about 150 gives 1."""
    return np.divide(np.log1p(counts), 5)


def _saturating(counts: Ints) -> Floats:
    return counts / (_HALF_SATURATION + counts)
