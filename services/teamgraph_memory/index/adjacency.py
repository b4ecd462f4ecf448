"""The graph's edges by row, in both directions, packed so that a walk reads them as arrays."""

from array import array
from collections.abc import Iterable
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from teamgraph_memory.index.arrays import Ints, Saved
from teamgraph_memory.store.port import Edge


class Link(IntEnum):
    """The edge types that ranking tells apart. Each is even, and the odd number after it is the way back."""

    OTHER = 0
    """A link between notes or items of knowledge, whatever its label."""
    PART_OF = 2
    DEFINES = 4
    DEFINED_IN = 6
    CONTAINS = 8
    DEPENDS_ON = 10
    CALLS = 12
    GUESS = 14
    MENTIONS = 16
    CITES = TOUCHES = 18
    """An edge finds its member by its type's name, and these two types count alike."""
    DISCUSSES = 20
    NEXT = 22
    IN_SESSION = 24
    READ = 26
    EDITED = 28
    EXTENDS = 30

    @classmethod
    def of(cls, edge: Edge) -> "Link":
        return cls.GUESS if edge.props.get("guess") else cls.__members__.get(edge.type, cls.OTHER)

    @property
    def back(self) -> int:
        return self + 1


LINK_BITS = 5
_LINK_MASK = (1 << LINK_BITS) - 1


class Steps(NamedTuple):
    """Parallel arrays, with one item for each way to leave a node."""

    start: Ints
    """A place in the rows that were asked for."""
    link: Ints
    end: Ints

    def along(self, *links: int) -> "Steps":
        kept = np.logical_or.reduce([self.link == link for link in links])
        return Steps(self.start[kept], self.link[kept], self.end[kept])

    def counts(self, starts: int) -> Ints:
        return np.bincount(self.start, minlength=starts)

    def ends(self, starts: int) -> Ints:
        """Where each start leads, for a link that it has at most once. -1 where it has none."""
        found = np.full(starts, -1)
        found[self.start] = self.end
        return found


class Adjacency:
    def __init__(self, saved: Saved | None = None) -> None:
        self._steps: list[array[int]] = []
        if saved:
            packed = array("I", saved["steps"].tobytes())
            self._steps = [packed[start:end] for start, end in pairwise([0, *saved["ends"].tolist()])]

    def put(self, row: int, outgoing: Iterable[tuple[Link, int]]) -> None:
        """Replace the edges that start at a row."""
        new = {end << LINK_BITS | link for link, end in outgoing if end != row}
        old = {step for step in self._at(row) if not step & 1}
        for step in old - new:
            self._steps[row].remove(step)
            self._steps[step >> LINK_BITS].remove(_reverse(row, step))
        for step in sorted(new - old):
            self._steps[row].append(step)
            self._at(step >> LINK_BITS).append(_reverse(row, step))

    def remove(self, row: int) -> None:
        for step in self._at(row):
            self._steps[step >> LINK_BITS].remove(_reverse(row, step))
        self._steps[row] = array("I")

    def steps(self, rows: Ints) -> Steps:
        lists = [self._steps[row] for row in rows.tolist()]
        packed = np.frombuffer(b"".join(lists), np.uint32).astype(np.int64)
        start = np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), np.int64, len(lists)))
        return Steps(start, packed & _LINK_MASK, packed >> LINK_BITS)

    def degrees(self, rows: Ints) -> Ints:
        return np.array([len(self._steps[row]) for row in rows.tolist()], np.int64)

    def saved(self) -> Saved:
        ends = np.fromiter(map(len, self._steps), np.int64, len(self._steps)).cumsum()
        return {"steps": np.frombuffer(b"".join(self._steps), np.uint32), "ends": ends}

    def _at(self, row: int) -> "array[int]":
        while len(self._steps) <= row:
            self._steps.append(array("I"))
        return self._steps[row]


def _reverse(row: int, step: int) -> int:
    return row << LINK_BITS | (step & _LINK_MASK) ^ 1
