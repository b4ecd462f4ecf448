"""The features that rank a note, decision, constraint or rule."""

import numpy as np

from teamgraph_memory.index.adjacency import Link
from teamgraph_memory.index.arrays import Ints, Weighted, greatest, scaled
from teamgraph_memory.search.model import Feature
from teamgraph_memory.search.parsing.periods import closeness
from teamgraph_memory.search.retrieval.matching import Matches
from teamgraph_memory.search.scope import View

_LINKED_FROM = 10
_HUB_EDGES = 50


def reached(matches: Matches) -> Ints:
    """What the best matches link to, and what links to them."""
    return _linked(matches.view, matches.best[:_LINKED_FROM])[1]


def features(matches: Matches, notes: Ints, inflow: Weighted) -> dict[str, Feature]:
    start, end = _linked(matches.view, notes)
    return {
        "keyword": Feature("keyword", matches.keyword[notes]),
        "vector": Feature("vector", matches.vector[notes]),
        "date": Feature("keyword", closeness(matches.view.index.rows["time"][notes], matches.query.periods)),
        "linked": Feature("graph", greatest(start, matches.direct[end], len(notes))),
        "pagerank": Feature("pagerank", np.sqrt(scaled(inflow.of(notes)))),
    }


def _linked(view: View, notes: Ints) -> tuple[Ints, Ints]:
    """Pairs of a place in `notes` and a linked entry. A wikilink leads through the node of its title."""
    first = view.steps(notes).along(Link.OTHER, Link.OTHER.back)
    to_title = (view.index.rows["kind"][first.end] == 0) & (view.index.adjacency.degrees(first.end) <= _HUB_EDGES)
    second = view.steps(first.end[to_title]).along(Link.OTHER, Link.OTHER.back)
    start = np.concatenate([first.start, first.start[to_title][second.start]])
    end = np.concatenate([first.end, second.end])
    elsewhere = end != notes[start]
    return start[elsewhere], end[elsewhere]
