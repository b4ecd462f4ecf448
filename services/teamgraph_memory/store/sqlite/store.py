"""The graph store on SQLite, with its queries."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from teamgraph_core.errors import TeamgraphError
from teamgraph_memory.store import feed
from teamgraph_memory.store.binding import Binding
from teamgraph_memory.store.commits import identifier, indexed_name, parse_condition
from teamgraph_memory.store.port import Changes, Commit, Cursor, Direction, Edge, Node, Properties, Vector
from teamgraph_memory.store.sqlite import schema, writes
from teamgraph_memory.store.sqlite.connection import IN_LIST, Database, fetch_all, json_list

_MAX_INLINE_IDS = 50
_NO_LIMIT = -1


class SqliteStore:
    def __init__(self, path: Path, binding: Binding) -> None:
        self._db = Database(path, binding)
        self.description = self._db.description

    async def prepare(self) -> None:
        await self._db.prepare()

    async def commit(self, commit: Commit) -> int:
        return await self._db.write(writes.commit, commit, erases=bool(commit.delete_nodes))

    async def get(self, ids: Sequence[str]) -> dict[str, Node]:
        found = await self._db.read(_nodes, f"WHERE id {IN_LIST}", [json_list(ids)], inline=len(ids) <= _MAX_INLINE_IDS)
        return {node.id: node for node in found}

    async def find(
        self, partition: str, label: str, where: Properties | None = None, *, after: str = "", limit: int | None = None
    ) -> list[Node]:
        where = where or {}
        lookup = indexed_name(where)
        conditions, values = ["partition = ? AND label = ? AND id > ?"], [partition, label, after]
        for name, wanted in where.items():
            options, or_absent = parse_condition(wanted)
            column = name if name == lookup else f"json_extract(props, '$.{identifier(name)}')"
            conditions.append(f"({column} {IN_LIST} OR {column} IS NULL)" if or_absent else f"{column} {IN_LIST}")
            values.append(json_list(options))
        # Without a hint, the planner prefers the index that needs no sort, and reads the whole label.
        clauses = f"INDEXED BY nodes_by_{lookup or 'label'} WHERE {' AND '.join(conditions)} ORDER BY id LIMIT ?"
        return await self._db.read(_nodes, clauses, [*values, _NO_LIMIT if limit is None else limit])

    async def nodes(self, partition: str, *, after: str = "", limit: int = 1000) -> list[Node]:
        clauses = "INDEXED BY nodes_by_id WHERE partition = ? AND id > ? ORDER BY id LIMIT ?"
        return await self._db.read(_nodes, clauses, [partition, after, limit])

    async def count(self, partition: str, label: str) -> int:
        query = "SELECT count(*) FROM nodes WHERE partition = ? AND label = ?"
        return int(await self._db.read(lambda db: db.execute(query, (partition, label)).fetchone()[0]))

    async def edges(
        self, ids: Sequence[str], direction: Direction = "out", types: Sequence[str] = (), *, limit: int | None = None
    ) -> list[Edge]:
        ends = {"out": ["source"], "in": ["target"], "both": ["source", "target"]}[direction]
        of_type = f"AND type {IN_LIST}" if types else ""
        values = [json_list(ids), json_list([identifier(name) for name in types])] if types else [json_list(ids)]
        query = " UNION ".join(
            f"SELECT source, type, target, props FROM edges WHERE {end} {IN_LIST} {of_type}" for end in ends
        )
        rows = await self._db.read(
            fetch_all,
            "source, type, target, json(props)",
            f"SELECT * FROM ({query}) ORDER BY source, type, target LIMIT ?",
            [*values * len(ends), _NO_LIMIT if limit is None else limit],
            inline=direction == "out" and len(ids) <= _MAX_INLINE_IDS,
        )
        return [Edge(*row) for row in rows]

    async def vectors(self, ids: Sequence[str]) -> dict[str, Vector]:
        query = f"SELECT node, model, digest, data FROM vectors WHERE node {IN_LIST}"
        inline = len(ids) <= _MAX_INLINE_IDS
        rows = await self._db.read(lambda db: db.execute(query, [json_list(ids)]).fetchall(), inline=inline)
        return {row[0]: Vector(*row) for row in rows}

    async def changes(self, partition: str, cursor: Cursor | None, *, limit: int = 2000) -> Changes:
        return await self._db.read(_changes, partition, cursor, limit, inline=True)

    async def partitions(self) -> list[str]:
        query = "SELECT name FROM partitions ORDER BY name"
        return await self._db.read(lambda db: [name for (name,) in db.execute(query)])

    async def prune(self, partition: str, before: datetime) -> int:
        return await self._db.write(writes.prune, partition, before)

    async def renew_epoch(self, partition: str) -> None:
        await self._db.write(writes.renew_epoch, partition, erases=True)

    async def drop(self, partition: str) -> None:
        await self._db.write(writes.drop, partition, erases=True)

    async def check(self) -> list[str]:
        try:
            missing = await self._db.read(schema.missing_objects)
        except TeamgraphError as error:
            return [error.message]
        problems = [f"{self.description} lacks {name}. Restore it from a backup." for name in missing]
        return [*problems, self._db.corruption] if self._db.corruption else problems

    async def close(self) -> None:
        await asyncio.to_thread(self._db.close)


def _changes(db: Connection, partition: str, cursor: Cursor | None, limit: int) -> Changes:
    row = db.execute("SELECT epoch, revision, horizon FROM partitions WHERE name = ?", [partition]).fetchone()
    head = feed.Head(*row or ())
    start = feed.resume(head, cursor)
    if start.revision == head.revision:
        return feed.page(head, start, head.revision, [], [])
    after = {"nodes": start.revision, "tombstones": feed.deletions_after(start)}

    def select(column: str, table: str, end: int, window: str = "") -> list[Any]:
        query = f"SELECT {column} FROM {table} WHERE partition = ? AND changed > ? AND changed <= ? ORDER BY changed"
        return [value for (value,) in fetch_all(db, column, f"{query} {window}", (partition, after[table], end))]

    at_limit = f"LIMIT 1 OFFSET {limit - 1:d}"
    end = feed.page_end(head, (found for table in after for found in select("changed", table, head.revision, at_limit)))
    return feed.page(head, start, end, select("id", "nodes", end), select("id", "tombstones", end))


def _nodes(db: Connection, clauses: str, values: Sequence[Any]) -> list[Node]:
    query = f"SELECT id, label, props, partition, version FROM nodes {clauses}"
    return [Node(*row) for row in fetch_all(db, "id, label, json(props), partition, version", query, values)]
