"""The features that rank a turn. An answer often lacks the words of its question, which lie around it."""

from collections.abc import Sequence

import numpy as np

from teamgraph_memory.index.adjacency import Link
from teamgraph_memory.index.arrays import Floats, Ints, Weighted, at, best, greatest, scaled
from teamgraph_memory.index.folding import fold
from teamgraph_memory.index.rows import Rows, kind_code
from teamgraph_memory.index.terms import key
from teamgraph_memory.search.model import Feature
from teamgraph_memory.search.parsing.periods import closeness
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.retrieval.matching import DEPTH, Matches
from teamgraph_memory.search.scope import View

_FULL_TURN_TERMS = 60


def speakers_named(rows: Rows, lanes: Sequence[str], query: Query) -> list[str]:
    """The query's words that are the name of someone who spoke in these lanes."""
    spoken = np.flatnonzero(rows["kind"] == kind_code("conversation"))
    if not len(spoken):
        return []
    speakers = set(rows["speaker"][spoken[np.isin(rows["lane"][spoken], list(map(key, lanes)))]].tolist())
    return [word for word in query.words if key(fold(word)) in speakers]


def reached(matches: Matches) -> Ints:
    """The turns around the best matches, and those said at the time that the query names."""
    found = np.concatenate(_around(matches.view, matches.best[: DEPTH // 2]))
    if matches.query.periods:
        then = closeness(matches.view.index.rows["time"], matches.query.periods) * matches.selection
        found = np.concatenate([found, best(then * (then > 0.1), DEPTH)])
    return found[found >= 0]


def features(matches: Matches, turns: Ints, inflow: Weighted) -> dict[str, Feature]:
    view, query, rows = matches.view, matches.query, matches.view.index.rows
    around = _around(view, turns)
    before = around[0]
    _, session_of = np.unique(rows["session"][turns], return_inverse=True)
    session = greatest(session_of, matches.direct[turns], len(turns))[session_of]
    length = np.minimum(view.index.keywords.lengths[turns], _FULL_TURN_TERMS)
    is_first_window = view.steps(turns).along(Link.IN_SESSION).counts(len(turns)) > 0
    speakers = [key(fold(word)) for word in query.words]
    return {
        "keyword": Feature("keyword", matches.keyword[turns]),
        "vector": Feature("vector", matches.vector[turns]),
        "date": Feature("keyword", closeness(rows["time"][turns], query.periods)),
        "when": Feature("keyword", rows["tells_time"][turns] * float(query.asks_when)),
        "passage": Feature("graph", _passage(matches, [turns, *around])),
        "answer": Feature("graph", at(matches.direct, before) * at(rows["asks"], before)),
        "session": Feature("graph", session),
        "speaker": Feature("graph", np.isin(rows["speaker"][turns], speakers).astype(float)),
        "pagerank": Feature("pagerank", np.sqrt(scaled(inflow.of(turns)))),
        "length": Feature("prior", np.log1p(length) / np.log1p(_FULL_TURN_TERMS)),
        "opening": Feature("prior", ((before < 0) & is_first_window).astype(float)),
    }


def _around(view: View, turns: Ints) -> list[Ints]:
    """For each turn, the one before, the one before that, and the two after. -1 past either end."""
    found = []
    for link in (Link.NEXT.back, Link.NEXT):
        here = turns
        for _ in range(2):
            here = np.where(here < 0, -1, view.steps(np.maximum(here, 0)).along(link).ends(len(here)))
            found.append(here)
    return found


def _passage(matches: Matches, turns: Sequence[Ints]) -> Floats:
    """Keyword score of a few neighbouring turns as one text, where each word counts once, in its best turn."""
    table = matches.words.table(np.concatenate(turns)).reshape(len(turns), len(turns[0]), -1)
    return scaled(table.max(axis=0).sum(axis=1))
