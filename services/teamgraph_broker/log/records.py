"""Storage for numbered records that are open for a while and then kept as history: tasks, debates and runs."""

from datetime import datetime
from typing import Any, Generic, TypeVar

from teamgraph_broker.log.state import Table, Transaction
from teamgraph_contracts.models import Empty, Model
from teamgraph_core.errors import Busy, NotFound


class Record(Model):
    id: int
    updated: datetime


RecordT = TypeVar("RecordT", bound=Record)


class RecordStore(Generic[RecordT]):
    """`noun` is part of the stored table names. `details` are grouped by record id, and deleted with the record."""

    def __init__(self, noun: str, model: type[RecordT], *details: Table[Any], max_open: int, max_closed: int) -> None:
        self.open = Table(f"{noun}s", model)
        self.closed = Table(f"closed_{noun}s", model)
        self.kept = Table(f"kept_{noun}s", Empty)
        """The ids of closed records that neither age nor the limit may delete."""
        self._noun = noun
        self._details = details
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

    def is_stored(self, tx: Transaction, id: int) -> bool:
        return tx.has(self.open, id) or tx.has(self.closed, id)

    def latest(self, tx: Transaction, limit: int) -> list[RecordT]:
        """Return the open records, then the kept ones, then the other closed ones, newest first."""
        ids = dict.fromkeys(id for table in (self.open, self.kept, self.closed) for id in reversed(tx.ids(table)))
        return [self.find(tx, id) for id in list(ids)[:limit]]

    def save(self, tx: Transaction, record: RecordT, *, closed: bool = False, keep: bool = False) -> RecordT:
        record = record.replace(updated=tx.timestamp)
        tx.delete(self.open if closed else self.closed, record.id)
        tx.put(self.closed if closed else self.open, record.id, record)
        if keep:
            tx.put(self.kept, record.id, Empty())
        else:
            tx.delete(self.kept, record.id)
        if tx.count(self.closed) - tx.count(self.kept) > self._max_closed:
            oldest = next(id for id in tx.ids(self.closed) if id != record.id and not tx.has(self.kept, id))
            self._delete(tx, oldest)
        return record

    def delete_closed_before(self, tx: Transaction, cutoff: datetime) -> int:
        """Return how many records were deleted."""
        old = [
            record.id for record in tx.all(self.closed) if record.updated < cutoff and not tx.has(self.kept, record.id)
        ]
        for id in old:
            self._delete(tx, id)
        return len(old)

    def _delete(self, tx: Transaction, id: int) -> None:
        tx.delete(self.closed, id)
        for table in self._details:
            tx.clear(table.of(id))
