"""Transactions on one SQLite file, with its errors translated.

One thread writes and a few read, so neither the event loop nor a search waits for a commit.
"""

import asyncio
import json
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from teamgraph_core.errors import Unavailable
from teamgraph_core.local.home import private_folder
from teamgraph_memory.store.binding import Binding
from teamgraph_memory.store.sqlite import schema

T = TypeVar("T")

IN_LIST = "IN (SELECT value FROM json_each(?))"
"""Takes a `json_list`. As one parameter, a list is not bound by SQLite's limit on variables."""

LOCK_WAIT_S = 5.0
_READER_THREADS = 3

_DAMAGED = (
    "is damaged, and was left as it is. Move it away, start again and run `teamgraph restore` or `teamgraph index`"
)
_CAUSES = {
    sqlite3.SQLITE_BUSY: "is locked by another program. Close that program and try again",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_FULL: "cannot grow. Free some disk space and try again",
    sqlite3.SQLITE_READONLY: "is read-only. Check its owner and permissions",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check its owner and permissions",
    sqlite3.SQLITE_IOERR: "cannot be read or written. Check the disk",
}


def json_list(values: Sequence[Any]) -> str:
    return json.dumps(list(values), ensure_ascii=False)


def fetch_all(db: sqlite3.Connection, columns: str, query: str, values: Sequence[Any]) -> list[list[Any]]:
    """Fetch a query's rows as one JSON value: after each row, this thread must win the GIL back from the event loop."""
    (rows,) = db.execute(f"SELECT json_group_array(json_array({columns})) FROM ({query})", values).fetchone()
    return list(json.loads(rows))


class Database:
    def __init__(self, path: Path, binding: Binding) -> None:
        self.description = f"The SQLite store {path}"
        self._path = path
        self._binding = binding
        self._prepared = False
        self.corruption: str | None = None
        self._writer = ThreadPoolExecutor(1, "store-write")
        self._readers = ThreadPoolExecutor(_READER_THREADS, "store-read")
        self._connections: dict[int, sqlite3.Connection] = {}

    async def prepare(self) -> None:
        if not self._prepared:
            await self._run_in(self._writer, lambda db: schema.prepare(db, self._binding, self.description))
            self._prepared = True

    def close(self) -> None:
        self._writer.shutdown()
        self._readers.shutdown()
        while self._connections:
            self._connections.popitem()[1].close()

    async def read(self, query: Callable[..., T], *arguments: Any, inline: bool = False) -> T:
        """Run a query. A small one is quicker than waking a thread, so it runs inline unless it would have to wait."""

        def in_snapshot(db: sqlite3.Connection) -> T:
            with db:
                db.execute("BEGIN")
                return query(db, *arguments)

        await self.prepare()
        if inline:
            await asyncio.sleep(0)
            with suppress(sqlite3.Error, OSError):
                return in_snapshot(self._connection(lock_wait_s=0))
        return await self._run_in(self._readers, in_snapshot)

    async def write(self, change: Callable[..., T], *arguments: Any, erases: bool = False) -> T:
        def in_transaction(db: sqlite3.Connection) -> T:
            with db:
                db.execute("BEGIN IMMEDIATE")
                result = change(db, *arguments)
            if erases:
                # secure_delete has blanked the pages, but the log still holds their earlier copies.
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            return result

        await self.prepare()
        return await self._run_in(self._writer, in_transaction)

    async def _run_in(self, threads: ThreadPoolExecutor, work: Callable[[sqlite3.Connection], T]) -> T:
        def run() -> T:
            with self._translate_errors():
                return work(self._connection(LOCK_WAIT_S))

        return await asyncio.get_running_loop().run_in_executor(threads, run)

    def _connection(self, lock_wait_s: float) -> sqlite3.Connection:
        thread = threading.get_ident()
        if thread not in self._connections:
            private_folder(self._path.parent)
            db = sqlite3.connect(self._path, lock_wait_s, isolation_level=None, check_same_thread=False)
            try:
                # fullfsync is what makes FULL durable on macOS; elsewhere it does nothing.
                for pragma in ("synchronous = FULL", "fullfsync = ON", "secure_delete = ON", "cache_size = -8192"):
                    db.execute(f"PRAGMA {pragma}")
            except sqlite3.Error:
                db.close()
                raise
            self._connections[thread] = db
        return self._connections[thread]

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Unavailable(f"{self.description} cannot be opened: {error}.") from error
        except sqlite3.Error as error:
            # The low byte of an extended result code is its primary code.
            cause = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            if cause is None:
                raise
            message = f"{self.description} {cause} ({error})."
            if cause is _DAMAGED and self._prepared:
                # A damaged page shows only when it is read, so `check` has to remember it.
                self.corruption = message
            raise Unavailable(message) from error
