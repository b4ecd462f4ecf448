"""What speaks for a turn of a conversation. An answer often lacks the words of its question, which lie around it."""

from collections.abc import Sequence

import numpy as np

from teamgraph_memory.index.adjacency import Link
from teamgraph_memory.index.arrays import Floats, Ints, at, best, greatest, scaled
from teamgraph_memory.index.rows import Rows, kind_code
from teamgraph_memory.index.terms import key
from teamgraph_memory.search.matching import DEPTH, Clue, Matches
from teamgraph_memory.search.periods import closeness
from teamgraph_memory.search.query import Query
from teamgraph_memory.search.scope import View

_FULL_TURN_TERMS = 60


def speakers_named(rows: Rows, lanes: Sequence[str], query: Query) -> list[str]:
    """The query's words that are the name of someone who spoke in these lanes."""
    spoken = np.flatnonzero(rows["kind"] == kind_code("conversation"))
    if not len(spoken):
        return []
    speakers = set(rows["speaker"][spoken[np.isin(rows["lane"][spoken], list(map(key, lanes)))]].tolist())
    return [word for word in query.words if key(word.casefold()) in speakers]


def reached(matches: Matches) -> Ints:
    """The turns around the best matches, and those said at the time that the query names."""
    found = np.concatenate(_around(matches.view, matches.best[: DEPTH // 2]))
    if matches.query.periods:
        then = closeness(matches.view.index.rows["time"], matches.query.periods) * matches.selection
        found = np.concatenate([found, best(then * (then > 0.1), DEPTH)])
    return found[found >= 0]


def clues(matches: Matches, turns: Ints, inflow: Floats) -> dict[str, Clue]:
    view, query, rows = matches.view, matches.query, matches.view.index.rows
    around = _around(view, turns)
    before = around[0]
    _, session_of = np.unique(rows["session"][turns], return_inverse=True)
    session = greatest(session_of, matches.direct[turns], len(turns))[session_of]
    length = np.minimum(view.index.keywords.lengths[turns], _FULL_TURN_TERMS)
    is_first_window = view.steps(turns).along(Link.IN_SESSION).counts(len(turns)) > 0
    speakers = [key(word.casefold()) for word in query.words]
    return {
        "keyword": Clue("keyword", 1.4, matches.keyword[turns]),
        "vector": Clue("vector", 2.4, matches.vector[turns]),
        "date": Clue("keyword", 4.4, closeness(rows["time"][turns], query.periods)),
        "when": Clue("keyword", 2.0, rows["tells_time"][turns] * float(query.asks_when)),
        "passage": Clue("graph", 2.5, _passage(matches, [turns, *around])),
        "answer": Clue("graph", 1.0, at(matches.direct, before) * at(rows["asks"], before)),
        "session": Clue("graph", 2.5, session),
        "speaker": Clue("graph", 2.5, np.isin(rows["speaker"][turns], speakers).astype(float)),
        "rank": Clue("pagerank", 0.5, np.sqrt(scaled(inflow[turns]))),
        "length": Clue("prior", 2.5, np.log1p(length) / np.log1p(_FULL_TURN_TERMS)),
        "opening": Clue("prior", 1.0, ((before < 0) & is_first_window).astype(float)),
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
