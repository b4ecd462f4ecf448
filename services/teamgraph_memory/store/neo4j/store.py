"""The port on Neo4j."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from typing import Any, TypeVar

from teamgraph_core.errors import TeamgraphError
from teamgraph_memory.store.binding import Binding
from teamgraph_memory.store.neo4j import reads, schema, writes
from teamgraph_memory.store.neo4j.connection import Connection
from teamgraph_memory.store.port import Changes, Commit, Cursor, Direction, Edge, Node, Properties, Vector
from teamgraph_memory.store.settings import Neo4jSettings

T = TypeVar("T")

CHECK_S = 3


class Neo4jStore:
    def __init__(self, settings: Neo4jSettings, binding: Binding) -> None:
        self._connection = Connection(settings)
        self._binding = binding
        self._preparing: asyncio.Task[None] | None = None
        self.description = self._connection.description

    async def prepare(self) -> None:
        # Callers share one attempt, and one that gives up waiting does not cut a migration short.
        if self._preparing is None or (self._preparing.done() and self._preparing.exception()):
            self._preparing = asyncio.create_task(schema.prepare(self._connection, self._binding))
        await asyncio.shield(self._preparing)

    async def commit(self, commit: Commit) -> int:
        return await self._run(writes.commit, commit)

    async def get(self, ids: Sequence[str]) -> dict[str, Node]:
        return await self._read(reads.get, ids) if ids else {}

    async def find(
        self, partition: str, label: str, where: Properties | None = None, *, after: str = "", limit: int | None = None
    ) -> list[Node]:
        return await self._read(reads.find, partition, label, where or {}, after, limit)

    async def nodes(self, partition: str, *, after: str = "", limit: int = 1000) -> list[Node]:
        return await self._read(reads.nodes, partition, after, limit)

    async def count(self, partition: str, label: str) -> int:
        return await self._read(reads.count, partition, label)

    async def edges(
        self, ids: Sequence[str], direction: Direction = "out", types: Sequence[str] = (), *, limit: int | None = None
    ) -> list[Edge]:
        return await self._read(reads.edges, ids, direction, types, limit) if ids else []

    async def vectors(self, ids: Sequence[str]) -> dict[str, Vector]:
        return await self._read(reads.vectors, ids) if ids else {}

    async def changes(self, partition: str, cursor: Cursor | None, *, limit: int = 2000) -> Changes:
        head = await self._read(reads.head, partition)
        if cursor == (at_head := Cursor(head.epoch, head.revision)):
            return Changes([], [], at_head, more=False)
        return await self._run(reads.changes, partition, cursor, limit)

    async def partitions(self) -> list[str]:
        return await self._read(reads.partitions)

    async def prune(self, partition: str, before: datetime) -> int:
        total = 0
        while pruned := await self._run(writes.prune_batch, partition, before):
            total += pruned
        return total

    async def renew_epoch(self, partition: str) -> None:
        await self._run(writes.renew_epoch, partition)

    async def drop(self, partition: str) -> None:
        while await self._run(writes.drop_batch, partition):
            pass

    async def check(self) -> list[str]:
        try:
            async with asyncio.timeout(CHECK_S):
                missing = await self._run(schema.missing_objects)
        except TimeoutError:
            return [f"{self.description} did not answer within {CHECK_S} seconds."]
        except TeamgraphError as error:
            return [error.message]
        return [f"{self.description} lacks an index. Run: {' '.join(statement.split())}" for statement in missing]

    async def close(self) -> None:
        if self._preparing:
            self._preparing.cancel()
            await asyncio.gather(self._preparing, return_exceptions=True)
        await self._connection.close()

    async def _read(self, work: Callable[..., Awaitable[T]], *arguments: Any) -> T:
        await self.prepare()
        return await self._connection.read(work, *arguments)

    async def _run(self, work: Callable[..., Awaitable[T]], *arguments: Any) -> T:
        await self.prepare()
        return await self._connection.transact(work, *arguments)
