"""Personalized PageRank from what a prompt names, over a bounded neighbourhood."""

import numpy as np

from teamgraph_memory.index.adjacency import LINK_BITS, Link
from teamgraph_memory.index.arrays import Weighted, best
from teamgraph_memory.search.scope import View

FROM_MATCHES = 0.05
"""The share of the walkers that start at the best matches, when each name starts up to all of them."""
_ROUNDS = 3
_FRONTIER = 80
_GO_ON = 0.6

# How readily a walker takes each kind of edge, along it and against it.
_TRAFFIC = {
    Link.PART_OF: (3, 1),
    Link.DEFINES: (1, 2),
    Link.DEFINED_IN: (1, 0),
    Link.CONTAINS: (0.2, 0.5),
    Link.DEPENDS_ON: (1, 1),
    Link.CALLS: (1, 1),
    Link.GUESS: (0.3, 0.3),
    Link.EXTENDS: (2, 1),
    Link.MENTIONS: (2, 1),
    Link.CITES: (2, 4),
    Link.DISCUSSES: (1, 1),
    Link.NEXT: (1, 0.5),
    Link.IN_SESSION: (0.3, 1),
    Link.EDITED: (2, 2),  # Files edited together meet in their sessions.
    Link.READ: (0.2, 0.1),
    Link.OTHER: (2, 2),
}
_WEIGHTS = np.zeros(1 << LINK_BITS)
_WEIGHTS[[[link, link.back] for link in _TRAFFIC]] = list(_TRAFFIC.values())


def walk(view: View, *seeds: Weighted) -> Weighted:
    """Return how often walkers from the seeds arrive at each row. Starting there does not count."""
    start_at = Weighted.joined(seeds)
    here = start_at.with_total(1) if start_at.weights.sum() > 1 else start_at
    arrivals = []
    for _ in range(_ROUNDS):
        ahead = best(here.weights, _FRONTIER)
        start, link, end = view.steps(here.rows[ahead])
        weight = _WEIGHTS[link]
        flow = _GO_ON * here.weights[ahead][start] * weight / np.maximum(np.bincount(start, weight), 1)[start]
        arrivals.append(here := Weighted.summed(end[flow > 0], flow[flow > 0]))
    return Weighted.joined(arrivals)
