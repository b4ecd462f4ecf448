"""The vectors of one model. Each is also kept binary quantised, as its signs, to draw a shortlist quickly."""

import math

import numpy as np

from teamgraph_memory.index.arrays import Floats, Ints, Mask, NamedArrays, with_capacity

# Picking vectors out copies them, and a block of this many stays in the processor's cache.
_BLOCK = 256
_WORD_BITS = 64


class VectorMatrix:
    """Most rows are symbols without a vector, so vectors are packed into slots of their own. Slot 0 holds zeros."""

    def __init__(self, saved: NamedArrays | None = None) -> None:
        self._values: Floats = saved["values"] if saved else np.zeros((1, 0), np.float32)
        self._slot_of: Ints = saved["slot_of"] if saved else np.zeros(0, np.int32)
        self._signs = _signs(self._values)
        self._used = len(self._values)
        self._free: list[int] = np.setdiff1d(np.arange(1, self._used), self._slot_of).tolist()

    def __len__(self) -> int:
        return self._used - 1 - len(self._free)

    def put(self, row: int, values: bytes) -> None:
        """Store a row's vector, unless its width differs from that of the others."""
        self.remove(row)
        vector = _unit_vector(np.frombuffer(values, "<f4"))
        if not self and not self._has_width_of(vector):
            self._values = np.zeros((self._used, len(vector)), np.float32)
            self._signs = _signs(self._values)
        if not self._has_width_of(vector):
            return
        if not self._free:
            self._free.append(self._used)
            self._used += 1
            self._values = with_capacity(self._values, self._used)
            self._signs = with_capacity(self._signs, self._used, "F")
        slot = self._slot_of[row] = self._free.pop()
        self._values[slot], self._signs[slot] = vector, _signs(vector[None])

    def remove(self, row: int) -> None:
        self._slot_of = with_capacity(self._slot_of, row + 1)
        if slot := int(self._slot_of[row]):
            self._values[slot] = self._slot_of[row] = 0
            self._free.append(slot)

    def present(self, rows: int) -> Mask:
        return with_capacity(self._slot_of, rows)[:rows] > 0

    def share_present(self, rows: Mask) -> float:
        """Return the share of these rows that have a vector."""
        return int(np.count_nonzero(self.present(len(rows)) & rows)) / (int(np.count_nonzero(rows)) or 1)

    def cosines(self, vector: Floats, rows: Ints) -> Floats:
        """Return the cosine of each of these rows with the vector, and 0 for a row that has none."""
        cosines = np.zeros(len(rows), np.float32)
        if self._has_width_of(vector):
            slots, vector = self._slot_of[rows], _unit_vector(vector)
            for start in range(0, len(rows), _BLOCK):
                block = slice(start, start + _BLOCK)
                cosines[block] = np.einsum("ij,j->i", self._values.take(slots[block], axis=0), vector)
        return cosines

    def shared_signs(self, vector: Floats, rows: Ints) -> Ints:
        """Return each row's Hamming similarity to the vector: a rough order, from 1/32 of the bytes."""
        slots = self._slot_of.take(rows)
        if not self._has_width_of(vector):
            return np.zeros_like(slots)
        shared = np.zeros(self._used, np.uint16)
        for stored, query in zip(self._signs[: self._used].T, _signs(vector[None])[0], strict=True):
            shared += np.bitwise_count(stored ^ ~query)
        shared[0] = 0
        return shared.take(slots).astype(np.int32)

    def to_arrays(self) -> NamedArrays:
        # The values are not copied. Those that change during the save belong to updates that a restart replays.
        return {"values": self._values[: self._used], "slot_of": self._slot_of.copy()}

    def _has_width_of(self, vector: Floats) -> bool:
        return bool(len(vector) == self._values.shape[1])


def _signs(vectors: Floats) -> Ints:
    bits = np.packbits(vectors > 0, axis=1)
    words = np.zeros((len(vectors), math.ceil(vectors.shape[1] / _WORD_BITS)), np.uint64)
    words.view(np.uint8)[:, : bits.shape[1]] = bits
    # Column-major, because `shared_signs` reads one column at a time.
    return np.asfortranarray(words)


def _unit_vector(vector: Floats) -> Floats:
    length = float(np.linalg.norm(vector))
    if not 0 < length < np.inf:
        return np.zeros_like(vector, np.float32)
    return (vector / length).astype(np.float32, copy=False)
