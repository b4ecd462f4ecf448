"""Queries. Each runs on a worker thread, inside one snapshot.

Lists travel as one JSON parameter, so their length meets no limit on variables.
"""

import json
from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any

from teamgraph_memory.store import feed
from teamgraph_memory.store.commits import identifier, indexed_name, parse_condition
from teamgraph_memory.store.port import Changes, Cursor, Direction, Edge, Node, Properties, Vector

IN_LIST = "IN (SELECT value FROM json_each(?))"

_NO_LIMIT = -1


def json_list(values: Sequence[Any]) -> str:
    return json.dumps(list(values), ensure_ascii=False)


def fetch_all(db: Connection, columns: str, query: str, values: Sequence[Any]) -> list[list[Any]]:
    """Fetch a query's rows as one JSON value: after each row, this thread must win the GIL back from the event loop."""
    (rows,) = db.execute(f"SELECT json_group_array(json_array({columns})) FROM ({query})", values).fetchone()
    return list(json.loads(rows))


def get(db: Connection, ids: Sequence[str]) -> dict[str, Node]:
    return {node.id: node for node in _nodes(db, f"WHERE id {IN_LIST}", [json_list(ids)])}


def find(db: Connection, partition: str, label: str, where: Properties, after: str, limit: int | None) -> list[Node]:
    lookup = indexed_name(where)
    conditions, values = ["partition = ? AND label = ? AND id > ?"], [partition, label, after]
    for name, wanted in where.items():
        options, or_absent = parse_condition(wanted)
        column = name if name == lookup else f"json_extract(props, '$.{identifier(name)}')"
        conditions.append(f"({column} {IN_LIST} OR {column} IS NULL)" if or_absent else f"{column} {IN_LIST}")
        values.append(json_list(options))
    # Left to itself, the planner prefers the index that spares it the sort, and reads the whole label.
    clauses = f"INDEXED BY nodes_by_{lookup or 'label'} WHERE {' AND '.join(conditions)} ORDER BY id LIMIT ?"
    return _nodes(db, clauses, [*values, _NO_LIMIT if limit is None else limit])


def nodes(db: Connection, partition: str, after: str, limit: int) -> list[Node]:
    clauses = "INDEXED BY nodes_by_id WHERE partition = ? AND id > ? ORDER BY id LIMIT ?"
    return _nodes(db, clauses, [partition, after, limit])


def count(db: Connection, partition: str, label: str) -> int:
    row = db.execute("SELECT count(*) FROM nodes WHERE partition = ? AND label = ?", (partition, label)).fetchone()
    return int(row[0])


def edges(
    db: Connection, ids: Sequence[str], direction: Direction, types: Sequence[str], limit: int | None
) -> list[Edge]:
    ends = {"out": ["source"], "in": ["target"], "both": ["source", "target"]}[direction]
    of_type = f"AND type {IN_LIST}" if types else ""
    values = [json_list(ids), json_list([identifier(name) for name in types])] if types else [json_list(ids)]
    query = " UNION ".join(
        f"SELECT source, type, target, props FROM edges WHERE {end} {IN_LIST} {of_type}" for end in ends
    )
    rows = fetch_all(
        db,
        "source, type, target, json(props)",
        f"SELECT * FROM ({query}) ORDER BY source, type, target LIMIT ?",
        [*values * len(ends), _NO_LIMIT if limit is None else limit],
    )
    return [Edge(*row) for row in rows]


def vectors(db: Connection, ids: Sequence[str]) -> dict[str, Vector]:
    rows = db.execute(f"SELECT node, model, digest, data FROM vectors WHERE node {IN_LIST}", [json_list(ids)])
    return {row[0]: Vector(*row) for row in rows}


def changes(db: Connection, partition: str, cursor: Cursor | None, limit: int) -> Changes:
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


def partitions(db: Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM partitions ORDER BY name")]


def _nodes(db: Connection, clauses: str, values: Sequence[Any]) -> list[Node]:
    query = f"SELECT id, label, props, partition, version FROM nodes {clauses}"
    return [Node(*row) for row in fetch_all(db, "id, label, json(props), partition, version", query, values)]
