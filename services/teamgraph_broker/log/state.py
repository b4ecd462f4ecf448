"""The state that results from replaying the log, and the transactions that rules run in. No I/O."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar

from teamgraph_contracts.models import Model
from teamgraph_core.redaction import redact_values

ModelT = TypeVar("ModelT", bound=Model)

Row = dict[str, Any]
Change = tuple[str, str, Row | None]
"""Table, key, and the new row or None for a deletion."""

MAX_REPLIES = 5000
COUNTERS = "counters"
REDACT_REPLIES = "redact_replies"
"""An entry with this operation makes every replica redact its stored replies."""


@dataclass(frozen=True)
class Table(Generic[ModelT]):
    """Rows of one model, by key, in insertion order. Its name is part of the stored format."""

    name: str
    model: type[ModelT]

    def of(self, group: str | int) -> "Table[ModelT]":
        """Return the sub-table of one group, such as an agent or a channel."""
        return Table(f"{self.name}/{group}", self.model)


class Entry(Model):
    """The changes that one operation made."""

    previous: int
    """The stream sequence of the entry that this one follows."""
    time: datetime
    actor: str
    operation: str
    key: str
    changes: list[Change]
    reply: Row
    erases: bool = False
    """Whether it voids all earlier entries, so that a replica needs none of them to go on from here."""


class State(Model):
    """The result of applying every entry up to `sequence`. This is also what a snapshot holds."""

    model_config = {"frozen": False}

    sequence: int = 0
    entries: int = 0
    tables: dict[str, dict[str, Row]] = {}
    replies: dict[str, Row] = {}
    """The latest writes' replies by idempotency key, so that a retry gets the same one."""

    def apply(self, entry: Entry, sequence: int) -> None:
        if entry.erases:
            self.tables, self.replies = {}, {}
        if entry.operation == REDACT_REPLIES:
            self.replies = redact_values(self.replies)
        for table, key, row in entry.changes:
            rows = self.tables.setdefault(table, {})
            if row is not None:
                rows[key] = row
            else:
                rows.pop(key, None)
                if not rows:
                    del self.tables[table]
        self.replies[entry.key] = entry.reply
        if len(self.replies) > MAX_REPLIES:
            del self.replies[next(iter(self.replies))]
        self.sequence = sequence
        self.entries += 1


class Transaction:
    """Reads the state and collects changes, which are stored together or not at all."""

    def __init__(self, state: State, now: datetime) -> None:
        self.now = now
        self.timestamp = now.replace(microsecond=0)
        """The time as replies show it: fractions of a second would only cost tokens."""
        self._tables = state.tables
        self._changed: dict[str, dict[str, Row | None]] = {}

    def get(self, table: Table[ModelT], key: str | int) -> ModelT | None:
        row = self._row(table.name, str(key))
        return None if row is None else table.model.model_validate(row)

    def has(self, table: Table[Any], key: str | int) -> bool:
        return self._row(table.name, str(key)) is not None

    def keys(self, table: Table[Any]) -> list[str]:
        return list(self._keys(table.name))

    def ids(self, table: Table[Any]) -> list[int]:
        return [int(key) for key in self._keys(table.name)]

    def oldest_id(self, table: Table[Any]) -> int:
        return int(next(self._keys(table.name)))

    def groups(self, table: Table[Any]) -> list[str]:
        """Return the groups that have stored rows in a sub-table."""
        return [name.removeprefix(f"{table.name}/") for name in self._tables if name.startswith(f"{table.name}/")]

    def all(self, table: Table[ModelT]) -> list[ModelT]:
        return [table.model.model_validate(self._row(table.name, key)) for key in self._keys(table.name)]

    def count(self, table: Table[Any]) -> int:
        stored, changed = self._tables.get(table.name, {}), self._changed.get(table.name, {})
        replaced = [key for key in changed if key in stored]
        written = [key for key, row in changed.items() if row is not None]
        return len(stored) - len(replaced) + len(written)

    def put(self, table: Table[ModelT], key: str | int, record: ModelT) -> None:
        self._write(table.name, str(key), record.model_dump(mode="json"))

    def append(self, table: Table[ModelT], record: ModelT, *, max_length: int) -> None:
        """Add a row under the next id, and drop the oldest if the table is full."""
        ids = self.ids(table)
        self.put(table, ids[-1] + 1 if ids else 1, record)
        if len(ids) >= max_length:
            self.delete(table, ids[0])

    def delete(self, table: Table[Any], key: str | int) -> None:
        self._write(table.name, str(key), None)

    def clear(self, table: Table[Any]) -> None:
        for key in self.keys(table):
            self.delete(table, key)

    def last_id(self, counter: str) -> int:
        return int((self._row(COUNTERS, counter) or {"last": 0})["last"])

    def next_id(self, counter: str) -> int:
        """Increment a counter and return it. The first id is 1."""
        self._write(COUNTERS, counter, {"last": self.last_id(counter) + 1})
        return self.last_id(counter)

    def put_row(self, table: str, key: str, row: Row) -> None:
        """Put a row in its stored form. A counter never goes back, because clients remember the ids they saw."""
        if table != COUNTERS or row["last"] > self.last_id(key):
            self._write(table, key, row)

    def changes(self) -> list[Change]:
        return [
            (table, key, row)
            for table, rows in self._changed.items()
            for key, row in rows.items()
            if row != self._tables.get(table, {}).get(key)
        ]

    def _row(self, table: str, key: str) -> Row | None:
        changed = self._changed.get(table, {})
        return changed[key] if key in changed else self._tables.get(table, {}).get(key)

    def _keys(self, table: str) -> Iterator[str]:
        stored, changed = self._tables.get(table, {}), self._changed.get(table, {})
        yield from (key for key in stored if key not in changed or changed[key] is not None)
        yield from (key for key, row in changed.items() if row is not None and key not in stored)

    def _write(self, table: str, key: str, row: Row | None) -> None:
        self._changed.setdefault(table, {})[key] = row
