"""The write transactions. Each runs on the one writing thread, and holds the file's write lock."""

import time
from collections.abc import Sequence
from datetime import datetime
from sqlite3 import Connection
from typing import Any

from pydantic_core import to_json

from teamgraph_memory.store import commits, feed
from teamgraph_memory.store.port import INDEXED, Commit, Node, Properties
from teamgraph_memory.store.sqlite.connection import IN_LIST, fetch_all, json_list

_ROWS_PER_STATEMENT = 250


def commit(db: Connection, change: Commit) -> int:
    plan = _plan(db, change)
    revision = _next_revision(db, change.partition)
    db.executemany(
        "DELETE FROM edges WHERE source = ? AND type = ? AND target = ?",
        ((edge.source, edge.type, edge.target) for edge in plan.delete_edges),
    )
    _delete(db, IN_LIST, json_list(plan.delete_nodes))
    _insert(db, "tombstones", [(change.partition, id, revision, time.time()) for id in plan.delete_nodes])
    _put(db, change.partition, revision, [*plan.create, *plan.replace])
    _insert(db, "edges", [(e.source, e.type, e.target, _encode(e.props) if e.props else "{}") for e in plan.edges])
    _insert(db, "vectors", [(vector.node, vector.model, vector.digest, vector.values) for vector in plan.vectors])
    db.execute(f"UPDATE nodes SET changed = ? WHERE id {IN_LIST}", (revision, json_list(plan.touched)))
    return revision


def prune(db: Connection, partition: str, before: datetime) -> int:
    old, values = "FROM tombstones WHERE partition = ? AND time < ?", (partition, before.timestamp())
    (newest,) = db.execute(f"SELECT coalesce(max(changed), 0) {old}", values).fetchone()
    db.execute("UPDATE partitions SET horizon = max(horizon, ?) WHERE name = ?", (newest, partition))
    return db.execute(f"DELETE {old}", values).rowcount


def renew_epoch(db: Connection, partition: str) -> None:
    db.execute("UPDATE partitions SET epoch = ? WHERE name = ?", (feed.new_epoch(), partition))


def drop(db: Connection, partition: str) -> None:
    _delete(db, "IN (SELECT id FROM nodes WHERE partition = ?)", partition)
    db.execute("DELETE FROM tombstones WHERE partition = ?", [partition])
    db.execute("DELETE FROM partitions WHERE name = ?", [partition])


def _plan(db: Connection, change: Commit) -> commits.Plan:
    query = f"SELECT id, partition, label, version FROM nodes WHERE id {IN_LIST}"
    rows = fetch_all(db, "id, partition, label, version", query, [json_list(commits.referenced_ids(change))])
    stored = {id: commits.StoredNode(*rest) for id, *rest in rows}
    # CROSS JOIN fixes the order: from the few edges to their sources, not from the whole partition to its edges.
    referrers = db.execute(
        f"SELECT source FROM edges CROSS JOIN nodes ON id = source WHERE target {IN_LIST} AND partition = ?",
        (json_list(change.delete_nodes), change.partition),
    )
    return commits.plan(change, stored, [source for (source,) in referrers])


def _next_revision(db: Connection, partition: str) -> int:
    db.execute(
        "INSERT INTO partitions VALUES (?, ?, 1, 0) ON CONFLICT (name) DO UPDATE SET revision = revision + 1",
        (partition, feed.new_epoch()),
    )
    return int(db.execute("SELECT revision FROM partitions WHERE name = ?", [partition]).fetchone()[0])


def _delete(db: Connection, selection: str, value: str) -> None:
    for table, column in (("edges", "source"), ("edges", "target"), ("vectors", "node"), ("nodes", "id")):
        db.execute(f"DELETE FROM {table} WHERE {column} {selection}", [value])


def _put(db: Connection, partition: str, revision: int, nodes: Sequence[Node]) -> None:
    columns = ("id", "partition", "label", "version", "changed", *INDEXED, "props")
    _insert(
        db,
        f"nodes ({', '.join(columns)})",
        [(node.id, partition, node.label, revision, revision, *_lookups(node), _encode(node.props)) for node in nodes],
    )
    ids = json_list([node.id for node in nodes])
    db.execute(f"DELETE FROM tombstones WHERE partition = ? AND id {IN_LIST}", (partition, ids))


def _insert(db: Connection, table: str, rows: Sequence[Sequence[Any]]) -> None:
    """Insert many rows per statement: after each one, this thread must win the GIL back from the event loop."""
    for start in range(0, len(rows), _ROWS_PER_STATEMENT):
        page = rows[start : start + _ROWS_PER_STATEMENT]
        slots = ",".join([f"({','.join('?' * len(page[0]))})"] * len(page))
        db.execute(f"INSERT OR REPLACE INTO {table} VALUES {slots}", [value for row in page for value in row])


def _encode(props: Properties) -> str:
    return to_json(props).decode()


def _lookups(node: Node) -> list[Any]:
    return [None if isinstance(value := node.props.get(name), list) else value for name in INDEXED]
