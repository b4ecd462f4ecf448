"""The features that rank a turn. Each has one value for each of `turns`.

An answer often lacks the words of its question, so several features look at the turns around it.
"""

from collections.abc import Sequence

import numpy as np

from teamgraph_memory.index.adjacency import EdgeType
from teamgraph_memory.index.arrays import Ints, SparseVector, group_max, normalized, top_k
from teamgraph_memory.index.folding import fold
from teamgraph_memory.index.rows import Rows, kind_code
from teamgraph_memory.index.terms import hash_key
from teamgraph_memory.search.model import RankingFeature
from teamgraph_memory.search.parsing.periods import closeness
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.retrieval.matching import MAX_MATCHES, Matches
from teamgraph_memory.search.scope import IndexView

_FULL_TURN_TERMS = 60
_MIN_CLOSENESS = 0.1


def features(matches: Matches, turns: Ints, pagerank: SparseVector) -> dict[str, RankingFeature]:
    view, query, rows = matches.view, matches.query, matches.view.index.rows
    neighbours = _neighbours(view, turns)
    previous = neighbours[0]
    follows_question = (previous >= 0) & rows["is_question"][previous]
    # A passage is a turn and its neighbours as one text, in which each term counts once, in its best turn.
    term_scores = matches.term_matrix.term_scores(np.concatenate([turns, *neighbours]))
    passage = term_scores.reshape(1 + len(neighbours), len(turns), -1).max(axis=0).sum(axis=1)
    _, session_of = np.unique(rows["session"][turns], return_inverse=True)
    length = np.minimum(view.index.keywords.lengths[turns], _FULL_TURN_TERMS)
    is_first_window = view.edges(turns).of_type(EdgeType.IN_SESSION).counts(len(turns)) > 0
    speakers = [hash_key(fold(word)) for word in query.words]
    return {
        "keyword": RankingFeature("keyword", matches.keyword[turns]),
        "vector": RankingFeature("vector", matches.vector[turns]),
        "date": RankingFeature("keyword", closeness(rows["time"][turns], query.periods)),
        "when": RankingFeature("keyword", (rows["mentions_time"][turns] & query.asks_when).astype(float)),
        "passage": RankingFeature("graph", normalized(passage)),
        "answer": RankingFeature("graph", np.where(follows_question, matches.combined[previous], 0)),
        "session": RankingFeature("graph", group_max(session_of, matches.combined[turns], len(turns))[session_of]),
        "speaker": RankingFeature("graph", np.isin(rows["speaker"][turns], speakers).astype(float)),
        "pagerank": RankingFeature("pagerank", np.sqrt(normalized(pagerank.at(turns)))),
        "length": RankingFeature("prior", np.log1p(length) / np.log1p(_FULL_TURN_TERMS)),
        "opening": RankingFeature("prior", ((previous < 0) & is_first_window).astype(float)),
    }


def expand(matches: Matches) -> Ints:
    """Return further candidates: the turns around the best matches, and those from the time that the query names."""
    found = np.concatenate(_neighbours(matches.view, matches.top[: MAX_MATCHES // 2]))
    if matches.query.periods:
        close = closeness(matches.view.index.rows["time"], matches.query.periods)
        dated = top_k(np.where(matches.selection & (close > _MIN_CLOSENESS), close, 0), MAX_MATCHES)
        found = np.concatenate([found, dated])
    return found[found >= 0]


def speakers_named(rows: Rows, lanes: Sequence[str], query: Query) -> list[str]:
    """Return the query's words that are the name of someone who spoke in these lanes."""
    turns = np.flatnonzero(rows["kind"] == kind_code("conversation"))
    if not len(turns):
        return []
    speakers = set(rows["speaker"][turns[np.isin(rows["lane"][turns], list(map(hash_key, lanes)))]].tolist())
    return [word for word in query.words if hash_key(fold(word)) in speakers]


def _neighbours(view: IndexView, turns: Ints) -> list[Ints]:
    """Return, for each turn, the one before, the one before that, and the two after. -1 stands for none."""
    found = []
    for direction in (EdgeType.NEXT.reverse, EdgeType.NEXT):
        here = turns
        for _ in range(2):
            here = np.where(here < 0, -1, view.edges(np.maximum(here, 0)).of_type(direction).sole_targets(len(here)))
            found.append(here)
    return found
