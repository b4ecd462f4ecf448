"""Personalized PageRank from the best direct matches, over a bounded neighbourhood."""

from typing import NamedTuple

import numpy as np

from teamgraph_memory.index.adjacency import LINK_BITS, Link
from teamgraph_memory.index.arrays import Floats, Ints, best
from teamgraph_memory.search.scope import View

_ROUNDS = 4
_FRONTIER = 150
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


class Walk(NamedTuple):
    inflow: Floats
    """How often walkers arrive at each row. Starting there does not count: that is a direct match."""
    rows: Ints
    """Those that they arrive at."""


def walk(view: View, rows: Ints, mass: Floats) -> Walk:
    """From these rows, with so many walkers at each."""
    inflow, arrivals = np.zeros((2, len(view.visible)), np.float32)
    for _ in range(_ROUNDS):
        ahead = best(mass, _FRONTIER)
        start, link, end = view.steps(rows[ahead])
        weight = _WEIGHTS[link]
        flow = _GO_ON * mass[ahead][start] * weight / np.maximum(np.bincount(start, weight), 1)[start]
        np.add.at(arrivals, end, flow.astype(np.float32))
        rows = np.flatnonzero(arrivals > 0)
        mass, arrivals[rows] = arrivals[rows], 0
        inflow[rows] += mass
    return Walk(inflow, np.flatnonzero(inflow > 0))
