"""Storage for numbered records that are open for a while and then kept as history: tasks, debates and runs."""

from datetime import datetime
from typing import Any, Generic, TypeVar

from teamgraph_broker.log.state import Table, Transaction
from teamgraph_contracts.models import Model
from teamgraph_core.errors import Busy, NotFound


class Record(Model):
    id: int
    updated: datetime


RecordT = TypeVar("RecordT", bound=Record)


class RecordStore(Generic[RecordT]):
    """`noun` is part of the stored table names. `history` is grouped by record id, and deleted with the record."""

    def __init__(self, noun: str, model: type[RecordT], history: Table[Any], *, max_open: int, max_closed: int) -> None:
        self.open = Table(f"{noun}s", model)
        self.closed = Table(f"closed_{noun}s", model)
        self._noun = noun
        self._history = history
        self._max_open = max_open
        self._max_closed = max_closed

    def new_id(self, tx: Transaction) -> int:
        if tx.count(self.open) >= self._max_open:
            raise Busy(f"There are {self._max_open:,} open {self._noun}s, which is the limit. Finish or cancel some.")
        return tx.next_id(self._noun)

    def require_issued(self, tx: Transaction, id: int) -> None:
        """Raise NotFound for an id that no record ever had."""
        last = tx.last_id(self._noun)
        if not 0 < id <= last:
            hint = f"The latest is {last}" if last else "There is none yet"
            raise NotFound(f"There is no {self._noun} {id}. {hint}.")

    def find(self, tx: Transaction, id: int) -> RecordT:
        self.require_issued(tx, id)
        record = tx.get(self.open, id) or tx.get(self.closed, id)
        if record is None:
            raise NotFound(f"{self._noun.capitalize()} {id} is closed and no longer kept.")
        return record

    def latest(self, tx: Transaction, limit: int) -> list[RecordT]:
        """Return the open records, then the closed ones, newest first."""
        ids = [*reversed(tx.ids(self.open)), *reversed(tx.ids(self.closed))]
        return [self.find(tx, id) for id in ids[:limit]]

    def save(self, tx: Transaction, record: RecordT, *, closed: bool = False) -> RecordT:
        record = record.replace(updated=tx.timestamp)
        tx.delete(self.open if closed else self.closed, record.id)
        tx.put(self.closed if closed else self.open, record.id, record)
        if tx.count(self.closed) > self._max_closed:
            self._delete(tx, tx.oldest_id(self.closed))
        return record

    def delete_closed_before(self, tx: Transaction, cutoff: datetime) -> int:
        """Return how many records were deleted."""
        old = [record.id for record in tx.all(self.closed) if record.updated < cutoff]
        for id in old:
            self._delete(tx, id)
        return len(old)

    def _delete(self, tx: Transaction, id: int) -> None:
        tx.delete(self.closed, id)
        tx.clear(self._history.of(id))
