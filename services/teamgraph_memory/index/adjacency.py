"""The graph's adjacency lists by row, in both directions, packed so that a traversal reads them as arrays."""

from array import array
from collections.abc import Iterable
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from teamgraph_memory.index.arrays import Ints, Mask, NamedArrays
from teamgraph_memory.store.port import Edge


class EdgeType(IntEnum):
    """The edge types that ranking tells apart. Each is even, and the odd number after it is its reverse."""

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
    def of(cls, edge: Edge) -> "EdgeType":
        return cls.GUESS if edge.props.get("guess") else cls.__members__.get(edge.type, cls.OTHER)

    @property
    def reverse(self) -> int:
        return self + 1


TYPE_BITS = 5
"""An edge is packed into 32 bits: its target's row, and below that its type."""
_TYPE_MASK = (1 << TYPE_BITS) - 1


class Edges(NamedTuple):
    """The edges that leave some rows, as parallel arrays."""

    source: Ints
    """A position in the rows that were asked for."""
    type: Ints
    target: Ints

    def where(self, kept: Mask) -> "Edges":
        return Edges(self.source[kept], self.type[kept], self.target[kept])

    def of_type(self, *types: int) -> "Edges":
        return self.where(np.logical_or.reduce([self.type == each for each in types]))

    def counts(self, sources: int) -> Ints:
        return np.bincount(self.source, minlength=sources)

    def sole_targets(self, sources: int) -> Ints:
        """Return each source's target, or -1, for a type of edge that a node has at most once."""
        found = np.full(sources, -1)
        found[self.source] = self.target
        return found


class Adjacency:
    def __init__(self, saved: NamedArrays | None = None) -> None:
        self._lists: list[array[int]] = []
        if saved:
            packed = array("I", saved["edges"].tobytes())
            self._lists = [packed[start:end] for start, end in pairwise([0, *saved["ends"].tolist()])]

    def put(self, row: int, outgoing: Iterable[tuple[EdgeType, int]]) -> None:
        """Replace the edges that start at a row."""
        new = {target << TYPE_BITS | type for type, target in outgoing if target != row}
        old = {edge for edge in self._list(row) if edge % 2 == 0}
        for edge in old - new:
            self._lists[row].remove(edge)
            self._lists[edge >> TYPE_BITS].remove(_reverse(row, edge))
        for edge in sorted(new - old):
            self._lists[row].append(edge)
            self._list(edge >> TYPE_BITS).append(_reverse(row, edge))

    def remove(self, row: int) -> None:
        for edge in self._list(row):
            self._lists[edge >> TYPE_BITS].remove(_reverse(row, edge))
        self._lists[row] = array("I")

    def edges(self, rows: Ints) -> Edges:
        lists = [self._lists[row] for row in rows.tolist()]
        packed = np.frombuffer(b"".join(lists), np.uint32).astype(np.int64)
        source = np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), np.int64, len(lists)))
        return Edges(source, packed & _TYPE_MASK, packed >> TYPE_BITS)

    def degrees(self, rows: Ints) -> Ints:
        return np.array([len(self._lists[row]) for row in rows.tolist()], np.int64)

    def to_arrays(self) -> NamedArrays:
        ends = np.fromiter(map(len, self._lists), np.int64, len(self._lists)).cumsum()
        return {"edges": np.frombuffer(b"".join(self._lists), np.uint32), "ends": ends}

    def _list(self, row: int) -> "array[int]":
        while len(self._lists) <= row:
            self._lists.append(array("I"))
        return self._lists[row]


def _reverse(row: int, edge: int) -> int:
    return row << TYPE_BITS | (edge & _TYPE_MASK) ^ 1
