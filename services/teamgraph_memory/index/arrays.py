"""The array types that the index and the ranking share. An array is indexed by row unless it says otherwise."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Mask = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Saved = dict[str, NDArray[Any]]
"""A part of the index as named arrays, which a thread can write while the index moves on."""

_SAMPLED = 4

ScalarT = TypeVar("ScalarT", bound=np.generic)


class Weighted(NamedTuple):
    """A few rows in rising order, each with a weight."""

    rows: Ints
    weights: Floats

    @classmethod
    def summed(cls, rows: ArrayLike, weights: ArrayLike) -> "Weighted":
        """Add up the weights of a row that is given more than once."""
        distinct_rows, place = np.unique(np.asarray(rows, int), return_inverse=True)
        return cls(distinct_rows, np.bincount(place, np.asarray(weights, float), len(distinct_rows)).astype(float))

    @classmethod
    def joined(cls, parts: Sequence["Weighted"]) -> "Weighted":
        rows, weights = zip(([], []), *parts, strict=True)
        return cls.summed(np.concatenate(rows), np.concatenate(weights))

    def of(self, rows: Ints) -> Floats:
        """Return the weight of each of these rows, and 0 for one that has none."""
        if not len(self.rows):
            return np.zeros(len(rows))
        place = self.rows.searchsorted(rows).clip(max=len(self.rows) - 1)
        return np.where(self.rows[place] == rows, self.weights[place], 0)

    def where(self, kept: Mask) -> "Weighted":
        """Keep the rows that a mask over all rows selects."""
        return Weighted(self.rows[kept[self.rows]], self.weights[kept[self.rows]])

    def with_total(self, total: float) -> "Weighted":
        return Weighted(self.rows, self.weights * total / (self.weights.sum() or 1))

    def best(self, count: int) -> Ints:
        return self.rows[best(self.weights, count)]


def with_room(array: NDArray[ScalarT], length: int, order: Literal["C", "F"] = "C") -> NDArray[ScalarT]:
    """The array itself, or a longer copy padded with zeros."""
    if length <= len(array):
        return array
    grown = np.zeros((max(length, len(array) * 3 // 2, 64), *array.shape[1:]), array.dtype, order)
    grown[: len(array)] = array
    return grown


def scaled(values: Floats | Ints) -> Floats:
    """With the greatest value at 1."""
    return np.divide(values, values.max(initial=0) or 1)


def at(values: NDArray[ScalarT], rows: Ints) -> NDArray[ScalarT]:
    """The values of some rows, and 0 for the row -1."""
    found = values[rows]
    found[rows < 0] = 0
    return found


def greatest(groups: Ints, values: Floats | Ints, count: int) -> Floats:
    """The greatest value in each of `count` groups, and 0 in an empty one."""
    found = np.zeros(count)
    np.maximum.at(found, groups, values.astype(float, copy=False))  # Mixed types take a path that is 20 times slower.
    return found


def distinct(parts: Sequence[Ints]) -> Ints:
    """In rising order. For a few thousand numbers, sorting beats the hashing of `np.unique` severalfold."""
    ordered = np.sort(np.concatenate(parts))
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def highest(scores: Floats | Ints, count: int) -> Ints:
    """The places of the highest positive scores, in rising order of place."""
    # The best of a sample set a bar that few others reach, which spares partitioning them all.
    step = len(scores) // (_SAMPLED * count) + 1 if count else 1
    sample = scores[::step]
    enough = 2 * count // step + _SAMPLED
    bar = np.partition(sample, -enough)[-enough] if step > 1 and len(sample) > enough else 0
    if bar <= 0 or len(places := np.flatnonzero(scores >= bar)) < count:
        places = np.flatnonzero(scores > 0)
    return places if len(places) <= count else np.sort(places[np.argsort(-scores[places], kind="stable")[:count]])


def best(scores: Floats | Ints, count: int) -> Ints:
    """The places of the highest positive scores, highest first."""
    places = highest(scores, count)
    return places[np.argsort(-scores[places], kind="stable")]
