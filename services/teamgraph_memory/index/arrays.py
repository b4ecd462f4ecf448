"""The array types that the index and the ranking share. An array is indexed by row unless it says otherwise."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Mask = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
NamedArrays = dict[str, NDArray[Any]]
"""A copy of one part of the index, which a thread can write to disk while the index changes."""

_OVERSAMPLING = 4

ScalarT = TypeVar("ScalarT", bound=np.generic)


class SparseVector(NamedTuple):
    """A few rows in ascending order, each with a weight."""

    rows: Ints
    weights: Floats

    @classmethod
    def of(cls, rows: ArrayLike, weights: ArrayLike) -> "SparseVector":
        """Build one from rows in any order. The weights of a repeated row are added up."""
        unique, inverse = np.unique(np.asarray(rows, int), return_inverse=True)
        return cls(unique, np.bincount(inverse, np.asarray(weights, float), len(unique)).astype(float))

    @classmethod
    def sum(cls, vectors: Sequence["SparseVector"]) -> "SparseVector":
        rows, weights = zip(([], []), *vectors, strict=True)
        return cls.of(np.concatenate(rows), np.concatenate(weights))

    def at(self, rows: Ints) -> Floats:
        """Return the weight of each of these rows, and 0 for one that has none."""
        if not len(self.rows):
            return np.zeros(len(rows))
        position = self.rows.searchsorted(rows).clip(max=len(self.rows) - 1)
        return np.where(self.rows[position] == rows, self.weights[position], 0)

    def where(self, kept: Mask) -> "SparseVector":
        """Keep the rows that a mask over all rows selects."""
        return SparseVector(self.rows[kept[self.rows]], self.weights[kept[self.rows]])

    def with_total(self, total: float) -> "SparseVector":
        return SparseVector(self.rows, self.weights * total / (self.weights.sum() or 1))

    def top_rows(self, count: int) -> Ints:
        return self.rows[top_k(self.weights, count)]


def with_capacity(array: NDArray[ScalarT], length: int, order: Literal["C", "F"] = "C") -> NDArray[ScalarT]:
    """Return the array if it is long enough, or else a longer copy padded with zeros."""
    if length <= len(array):
        return array
    grown = np.zeros((max(length, len(array) * 3 // 2, 64), *array.shape[1:]), array.dtype, order)
    grown[: len(array)] = array
    return grown


def normalized(values: Floats | Ints) -> Floats:
    """Scale the values so that the greatest is 1."""
    return np.divide(values, values.max(initial=0) or 1)


def group_max(groups: Ints, values: Floats | Ints, count: int) -> Floats:
    """Return the greatest value in each of `count` groups, and 0 for an empty one."""
    found = np.zeros(count)
    np.maximum.at(found, groups, values.astype(float, copy=False))  # Mixed types take a path that is 20 times slower.
    return found


def union(parts: Sequence[Ints]) -> Ints:
    """Return the distinct numbers, sorted. For a few thousand, sorting beats the hashing of `np.unique` severalfold."""
    ordered = np.sort(np.concatenate(parts))
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def top_k_set(scores: Floats | Ints, count: int) -> Ints:
    """Return the positions of the highest positive scores, in order of position."""
    # The top scores of a sample give a threshold that few scores reach, so only those few are sorted.
    stride = len(scores) // (_OVERSAMPLING * count) + 1 if count else 1
    sample = scores[::stride]
    sample_rank = 2 * count // stride + _OVERSAMPLING
    threshold = np.partition(sample, -sample_rank)[-sample_rank] if stride > 1 and len(sample) > sample_rank else 0
    if threshold <= 0 or len(found := np.flatnonzero(scores >= threshold)) < count:
        found = np.flatnonzero(scores > 0)
    return found if len(found) <= count else np.sort(found[np.argsort(-scores[found], kind="stable")[:count]])


def top_k(scores: Floats | Ints, count: int) -> Ints:
    """Return the positions of the highest positive scores, highest first."""
    found = top_k_set(scores, count)
    return found[np.argsort(-scores[found], kind="stable")]
