"""The vectors of one model, compared exactly."""

import numpy as np

from teamgraph_memory.index.arrays import Floats, Ints, Mask, Saved, with_room


class Matrix:
    """Most rows are symbols without a vector, so vectors are packed into slots of their own."""

    def __init__(self, saved: Saved | None = None) -> None:
        self._values: Floats = saved["values"] if saved else np.zeros((0, 0), np.float32)
        self._rows: Ints = saved["rows"] if saved else np.zeros(0, np.int64)
        self._slot_of: dict[int, int] = {row: slot for slot, row in enumerate(self._rows.tolist())}

    def __len__(self) -> int:
        return len(self._slot_of)

    def put(self, row: int, values: bytes) -> None:
        """A vector of another width than the rest cannot be compared with them, and is left out."""
        vector = np.frombuffer(values, "<f4")
        if not self and self._values.shape[1] != len(vector):
            self._values = np.zeros((0, len(vector)), np.float32)
        if len(vector) != self._values.shape[1]:
            self.remove(row)
            return
        slot = self._slot_of.setdefault(row, len(self))
        self._values, self._rows = with_room(self._values, len(self)), with_room(self._rows, len(self))
        self._values[slot], self._rows[slot] = _unit(vector), row

    def remove(self, row: int) -> None:
        if (slot := self._slot_of.pop(row, None)) is not None and slot != (last := len(self)):
            self._values[slot], self._rows[slot] = self._values[last], self._rows[last]
            self._slot_of[int(self._rows[slot])] = slot

    def present(self, rows: int) -> Mask:
        found = np.zeros(rows, np.bool_)
        found[self._rows[: len(self)]] = True
        return found

    def cosines(self, vector: Floats, wanted: Mask) -> Floats:
        """The similarity of each wanted row, and 0 where there is no vector."""
        cosines = np.zeros(len(wanted), np.float32)
        if len(vector) != self._values.shape[1]:
            return cosines
        rows = self._rows[: len(self)]
        slots = np.flatnonzero(wanted[rows])
        # Picking vectors out copies them, which only pays for a small share.
        if len(slots) < len(self) // 8:
            cosines[rows[slots]] = self._values[slots] @ _unit(vector)
        else:
            cosines[rows[slots]] = (self._values[: len(self)] @ _unit(vector))[slots]
        return cosines

    def saved(self) -> Saved:
        return {"values": self._values[: len(self)].copy(), "rows": self._rows[: len(self)].copy()}


def _unit(vector: Floats) -> Floats:
    unit: Floats = np.nan_to_num(vector / (np.linalg.norm(vector) or 1)).astype(np.float32)
    return unit
