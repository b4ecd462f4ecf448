"""Personalized PageRank from the best direct matches, over a bounded neighbourhood."""

import numpy as np

from teamgraph_memory.index.adjacency import LINK_BITS, Link
from teamgraph_memory.index.arrays import Floats, best
from teamgraph_memory.search.scope import View

_ROUNDS = 4
_FRONTIER = 300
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
    Link.EDITED: (2, 2),  # Files edited together meet in their sessions, which unlike EDITED_WITH have a lane.
    Link.READ: (0.2, 0.1),
    Link.OTHER: (2, 2),
}
_WEIGHTS = np.zeros(1 << LINK_BITS)
_WEIGHTS[[[link, link.back] for link in _TRAFFIC]] = list(_TRAFFIC.values())


def inflow(view: View, seeds: Floats) -> Floats:
    """How often walkers from the seeds arrive at each row. Starting there does not count: that is a direct match."""
    arrived = np.zeros(len(seeds))
    rows = best(seeds, _FRONTIER)
    mass = seeds[rows]
    for _ in range(_ROUNDS):
        start, link, end = view.steps(rows)
        weight = _WEIGHTS[link]
        flow = _GO_ON * mass[start] * weight / np.maximum(np.bincount(start, weight), 1)[start]
        reached, place = np.unique(end, return_inverse=True)
        received = np.bincount(place, flow).astype(np.float64)
        arrived[reached] += received
        ahead = best(received, _FRONTIER)
        rows, mass = reached[ahead], received[ahead]
    return arrived
