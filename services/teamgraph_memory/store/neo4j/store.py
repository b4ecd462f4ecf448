"""The graph store on Neo4j, with its queries."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from itertools import chain
from typing import Any, TypeVar

from teamgraph_core.errors import TeamgraphError
from teamgraph_memory.store import feed
from teamgraph_memory.store.binding import Binding
from teamgraph_memory.store.commits import identifier, indexed_name, parse_condition
from teamgraph_memory.store.neo4j import schema, writes
from teamgraph_memory.store.neo4j.clauses import LOCK, PARTITION, by_id, changed_after, for_each
from teamgraph_memory.store.neo4j.connection import Connection, Transaction, collect, column, rows
from teamgraph_memory.store.port import Changes, Commit, Cursor, Direction, Edge, Node, Properties, Vector
from teamgraph_memory.store.settings import Neo4jSettings

T = TypeVar("T")

CHECK_TIMEOUT_S = 3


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
        return await self._transact(writes.commit, commit)

    async def get(self, ids: Sequence[str]) -> dict[str, Node]:
        query = f"{for_each('id')} {by_id('n', 'id')}"
        found = await self._nodes(query, each={"items": list(set(ids))}) if ids else []
        return {node.id: node for node in found}

    async def find(
        self, partition: str, label: str, where: Properties | None = None, *, after: str = "", limit: int | None = None
    ) -> list[Node]:
        where, conditions = where or {}, ["n._partition = $partition AND n._label = $label AND n.id > $after"]
        options: dict[str, Any] = {}
        for name, wanted in where.items():
            options[f"any_{name}"], or_absent = parse_condition(wanted)
            matches = f"n.`{identifier(name)}` IN $any_{name}"
            conditions.append(f"({matches} OR n.`{name}` IS NULL)" if or_absent else matches)
        # Sorting on the index's whole key lets a page be read in order, without sorting the label.
        query = f"""MATCH (n:_Node) USING INDEX SEEK n:_Node(_partition, _label, {indexed_name(where) or "id"})
            WHERE {" AND ".join(conditions)} WITH n ORDER BY n._partition, n._label, n.id {_limit(limit)}"""
        return await self._nodes(query, partition=partition, label=label, after=after, limit=limit, **options)

    async def nodes(self, partition: str, *, after: str = "", limit: int = 1000) -> list[Node]:
        query = """MATCH (n:_Node) USING INDEX SEEK n:_Node(id) WHERE n.id > $after AND n._partition = $partition
            WITH n ORDER BY n.id LIMIT $limit"""
        return await self._nodes(query, partition=partition, after=after, limit=limit)

    async def count(self, partition: str, label: str) -> int:
        query = """MATCH (n:_Node) USING INDEX SEEK n:_Node(_partition, _label, id)
            WHERE n._partition = $partition AND n._label = $label AND n.id IS NOT NULL RETURN count(n)"""
        (total,) = await self._read(column, query, partition=partition, label=label)
        return int(total)

    async def edges(
        self, ids: Sequence[str], direction: Direction = "out", types: Sequence[str] = (), *, limit: int | None = None
    ) -> list[Edge]:
        if not ids:
            return []
        names = "|".join(f"`{identifier(name)}`" for name in sorted(types))
        edge = f"[r:{names}]" if types else "[r]"
        step = {"out": f"-{edge}->", "in": f"<-{edge}-", "both": f"-{edge}-"}[direction]
        # The other end is tested as a value. With a label in the pattern, the planner might start from there.
        query = f"""{for_each("id", replan=True)} {by_id("n", "id")} MATCH (n){step}(other) WHERE other._label <> ''
            WITH DISTINCT r WITH r, startNode(r).id AS source, type(r) AS type, endNode(r).id AS target
            ORDER BY source, type, target {_limit(limit)}"""
        fields = "[source, type, target, properties(r)]"
        return [Edge(*row) for row in await self._read(collect, fields, query, each={"items": list(ids)}, limit=limit)]

    async def vectors(self, ids: Sequence[str]) -> dict[str, Vector]:
        if not ids:
            return {}
        query = f"{for_each('id')} MATCH (v:_Vector {{node: id}}) USING INDEX SEEK v:_Vector(node)"
        found = await self._read(collect, "[id, v.model, v.digest, v.data]", query, each={"items": list(ids)})
        return {id: Vector(id, model, digest, bytes(data)) for id, model, digest, data in found if data is not None}

    async def changes(self, partition: str, cursor: Cursor | None, *, limit: int = 2000) -> Changes:
        head = await self._read(_head, partition)
        if cursor == (at_head := Cursor(head.epoch, head.revision)):
            return Changes([], [], at_head, more=False)
        return await self._transact(_changes, partition, cursor, limit)

    async def partitions(self) -> list[str]:
        match = "MATCH (p:_Partition) USING INDEX SEEK p:_Partition(name) WHERE p.name >= ''"
        return await self._read(column, f"{match} RETURN p.name ORDER BY p.name")

    async def prune(self, partition: str, before: datetime) -> int:
        total = 0
        while pruned := await self._transact(writes.prune_batch, partition, before):
            total += pruned
        return total

    async def renew_epoch(self, partition: str) -> None:
        await self._transact(writes.renew_epoch, partition)

    async def drop(self, partition: str) -> None:
        while await self._transact(writes.drop_batch, partition):
            pass

    async def check(self) -> list[str]:
        try:
            async with asyncio.timeout(CHECK_TIMEOUT_S):
                missing = await self._transact(schema.missing_objects)
        except TimeoutError:
            return [f"{self.description} did not answer within {CHECK_TIMEOUT_S} seconds."]
        except TeamgraphError as error:
            return [error.message]
        return [f"{self.description} lacks an index. Run: {' '.join(statement.split())}" for statement in missing]

    async def close(self) -> None:
        if self._preparing:
            self._preparing.cancel()
            await asyncio.gather(self._preparing, return_exceptions=True)
        await self._connection.close()

    async def _nodes(self, match: str, **parameters: Any) -> list[Node]:
        found = await self._read(collect, "properties(n)", match, **parameters)
        # A node that is deleted while it is read comes back without its properties.
        return [_node(stored) for stored in found if stored.keys() >= {"id", "_label", "_partition", "_version"}]

    async def _read(self, work: Callable[..., Awaitable[T]], *arguments: Any, **keywords: Any) -> T:
        await self.prepare()
        return await self._connection.read(work, *arguments, **keywords)

    async def _transact(self, work: Callable[..., Awaitable[T]], *arguments: Any) -> T:
        await self.prepare()
        return await self._connection.transact(work, *arguments)


async def _head(tx: Transaction, partition: str, lock: str = "") -> feed.Head:
    found = await rows(tx, f"{PARTITION} {lock} RETURN p.epoch, p.revision, p.horizon", partition=partition)
    return feed.Head(*found[0]) if found else feed.Head()


async def _changes(tx: Transaction, partition: str, cursor: Cursor | None, limit: int) -> Changes:
    # Neo4j has no snapshots. Without the lock, a commit could move a node out of the range being read, or show its
    # revision before its nodes reach the index, and the reader would miss them.
    newest = await _head(tx, partition, LOCK)
    start = feed.resume(newest, cursor)
    after = {"after": start.revision, "deleted_after": feed.deletions_after(start)}

    async def select(node_key: str, tombstone_key: str, end: int, window: str = "") -> list[Any]:
        def subquery(value: str, label: str, bound: str) -> str:
            return f"""COLLECT {{ {changed_after(label, bound)} AND n._changed <= $end
                RETURN n.{value} ORDER BY n._partition, n._changed {window} }}"""

        query = f"""RETURN {subquery(node_key, "_Node", "$after")},
            {subquery(tombstone_key, "_Tombstone", "$deleted_after")}"""
        return (await rows(tx, query, partition=partition, end=end, skip=limit - 1, **after))[0]

    end = newest.revision
    # A page ends with a whole commit, so one commit is one page whatever its size.
    if end > start.revision + 1:
        end = feed.page_end(newest, chain(*await select("_changed", "_changed", end, "SKIP $skip LIMIT 1")))
    return feed.page(newest, start, end, *await select("id", "node", end))


def _limit(limit: int | None) -> str:
    return "" if limit is None else "LIMIT $limit"


def _node(stored: dict[str, Any]) -> Node:
    props = {name: value for name, value in stored.items() if name != "id" and not name.startswith("_")}
    return Node(stored["id"], stored["_label"], props, stored["_partition"], stored["_version"])
