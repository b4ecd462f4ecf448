"""Personalized PageRank from what a prompt names, over a bounded neighbourhood."""

import numpy as np

from teamgraph_memory.index.adjacency import TYPE_BITS, EdgeType
from teamgraph_memory.index.arrays import SparseVector, top_k
from teamgraph_memory.search.scope import IndexView

_ITERATIONS = 3
_FRONTIER = 80
_DAMPING = 0.6

# The transition weight of each type of edge, forwards and in reverse.
_TRANSITIONS = {
    EdgeType.PART_OF: (3, 1),
    EdgeType.DEFINES: (1, 2),
    EdgeType.DEFINED_IN: (1, 0),
    EdgeType.CONTAINS: (0.2, 0.5),
    EdgeType.DEPENDS_ON: (1, 1),
    EdgeType.CALLS: (1, 1),
    EdgeType.GUESS: (0.3, 0.3),
    EdgeType.EXTENDS: (2, 1),
    EdgeType.MENTIONS: (2, 1),
    EdgeType.CITES: (2, 4),
    EdgeType.DISCUSSES: (1, 1),
    EdgeType.NEXT: (1, 0.5),
    EdgeType.IN_SESSION: (0.3, 1),
    EdgeType.EDITED: (2, 2),  # Files edited together meet in their sessions.
    EdgeType.READ: (0.2, 0.1),
    EdgeType.OTHER: (2, 2),
}
_WEIGHTS = np.zeros(1 << TYPE_BITS)
_WEIGHTS[[[each, each.reverse] for each in _TRANSITIONS]] = list(_TRANSITIONS.values())


def personalized_pagerank(view: IndexView, *seeds: SparseVector) -> SparseVector:
    """Return how often a random walk from the seeds arrives at each row. Starting there does not count."""
    here = SparseVector.sum(seeds)
    if here.weights.sum() > 1:
        here = here.with_total(1)
    arrivals = []
    for _ in range(_ITERATIONS):
        frontier = top_k(here.weights, _FRONTIER)
        source, types, target = view.edges(here.rows[frontier])
        weight = _WEIGHTS[types]
        flow = _DAMPING * here.weights[frontier][source] * weight / np.maximum(np.bincount(source, weight), 1)[source]
        arrivals.append(here := SparseVector.of(target[flow > 0], flow[flow > 0]))
    return SparseVector.sum(arrivals)
