"""Numbered records that are open for a while and then kept as history: tasks, debates and runs."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Generic, TypeVar

from teamgraph_broker.log.state import Table, Transaction
from teamgraph_contracts.models import Model
from teamgraph_core.errors import Busy, NotFound


class Numbered(Model):
    id: int
    updated: datetime


RecordT = TypeVar("RecordT", bound=Numbered)


class Register(Generic[RecordT]):
    def __init__(
        self, noun: str, model: type[RecordT], *, most_open: int, closed_kept: int, parts: Sequence[Table[Any]]
    ) -> None:
        """Each of `parts` is a table `of` a record's id, which is forgotten with the record."""
        self.open = Table(f"{noun}s", model)
        self.closed = Table(f"closed_{noun}s", model)
        self._noun = noun
        self._most_open = most_open
        self._closed_kept = closed_kept
        self._parts = parts

    def new_id(self, transaction: Transaction) -> int:
        """Raises Busy."""
        if transaction.count(self.open) >= self._most_open:
            raise Busy(f"There are {self._most_open:,} open {self._noun}s, which is the limit. Finish or cancel some.")
        return transaction.next_id(self._noun)

    def require_issued(self, transaction: Transaction, id: int) -> None:
        """Raises NotFound for a number that no record ever had."""
        last = transaction.last_id(self._noun)
        if not 0 < id <= last:
            raise NotFound(
                f"There is no {self._noun} {id}. {f'The latest is {last}' if last else 'There is none yet'}."
            )

    def find(self, transaction: Transaction, id: int) -> RecordT:
        """Raises NotFound."""
        self.require_issued(transaction, id)
        record = transaction.get(self.open, id) or transaction.get(self.closed, id)
        if record is None:
            raise NotFound(f"{self._noun.capitalize()} {id} is closed and no longer kept.")
        return record

    def latest(self, transaction: Transaction, limit: int) -> list[RecordT]:
        """The open records, then the closed ones, newest first."""
        ids = [*reversed(transaction.keys(self.open)), *reversed(transaction.keys(self.closed))]
        return [self.find(transaction, int(id)) for id in ids[:limit]]

    def save(self, transaction: Transaction, record: RecordT, *, closed: bool = False) -> RecordT:
        record = record.replace(updated=moment(transaction))
        transaction.delete(self.open if closed else self.closed, record.id)
        transaction.put(self.closed if closed else self.open, record.id, record)
        if transaction.count(self.closed) > self._closed_kept:
            self._forget(transaction, transaction.first_key(self.closed) or "")
        return record

    def forget_before(self, transaction: Transaction, limit: datetime) -> int:
        """Drop what was closed before then, and return how many records that was."""
        old = [record.id for record in transaction.all(self.closed) if record.updated < limit]
        for id in old:
            self._forget(transaction, id)
        return len(old)

    def _forget(self, transaction: Transaction, id: int | str) -> None:
        transaction.delete(self.closed, id)
        for table in (part.of(id) for part in self._parts):
            for key in transaction.keys(table):
                transaction.delete(table, key)


def moment(transaction: Transaction) -> datetime:
    """The time as replies show it: fractions of a second would only cost tokens."""
    return transaction.now.replace(microsecond=0)


def append(transaction: Transaction, table: Table[Any], record: Model, *, kept: int) -> None:
    """Add to a history, of which only the latest records stay."""
    keys = transaction.keys(table)
    transaction.put(table, int(keys[-1]) + 1 if keys else 1, record)
    if len(keys) >= kept:
        transaction.delete(table, keys[0])
