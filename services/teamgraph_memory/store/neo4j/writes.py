"""The write transactions. Each locks its partition first, and runs one statement per label or edge type."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from teamgraph_memory.store import commits, feed
from teamgraph_memory.store.neo4j.clauses import LOCK, PARTITION, by_id, changed_after, for_each
from teamgraph_memory.store.neo4j.connection import Transaction, collect, column, rows
from teamgraph_memory.store.port import Commit, Edge, Node

DELETE_BATCH_SIZE = 5000
"""How much one transaction deletes of a partition. Neo4j holds a whole transaction in memory."""

_Statement = tuple[str, Sequence[Any]]
"""A Cypher statement, and the rows that it unwinds."""

_EACH, _EACH_REPLANNED = for_each("row"), for_each("row", replan=True)
_DELETE_NODE = "OPTIONAL MATCH (v:_Vector {node: n.id}) USING INDEX SEEK v:_Vector(node) DETACH DELETE n, v"
_INTERNAL_PROPERTIES = "n._partition = $partition, n._version = $revision, n._changed = $revision"
_MATCH_ENDS = f"{by_id('a', 'row.source')} WITH row, a {by_id('b', 'row.target')} WITH row, a, b"


async def commit(tx: Transaction, change: Commit) -> int:
    (revision,) = await column(
        tx,
        f"""MERGE (p:_Partition {{name: $partition}}) ON CREATE SET p.epoch = $epoch, p.revision = 0, p.horizon = 0
        {LOCK} SET p.revision = p.revision + 1 RETURN p.revision""",
        partition=change.partition,
        epoch=feed.new_epoch(),
    )
    stored = await _stored(tx, commits.referenced_ids(change))
    plan = commits.plan(change, stored, await _referrers(tx, change))
    shared = {"partition": change.partition, "revision": revision, "now": time.time()}
    for statement, batch in (*_deletions(plan), *_puts(plan, stored), *_edges_and_vectors(plan)):
        if batch:
            await rows(tx, statement, each={"items": batch}, **shared)
    return int(revision)


async def prune_batch(tx: Transaction, partition: str, before: datetime) -> int:
    await rows(tx, f"{PARTITION} {LOCK}", partition=partition)
    ((pruned, newest),) = await rows(
        tx,
        f"""{changed_after("_Tombstone")} AND n.time < $before
        WITH n, n._changed AS revision LIMIT {DELETE_BATCH_SIZE} DELETE n RETURN count(*), max(revision)""",
        partition=partition,
        after=0,
        before=before.timestamp(),
    )
    await rows(tx, f"{PARTITION} WHERE p.horizon < $newest SET p.horizon = $newest", partition=partition, newest=newest)
    return int(pruned)


async def renew_epoch(tx: Transaction, partition: str) -> None:
    await rows(tx, f"{PARTITION} SET p.epoch = $epoch", partition=partition, epoch=feed.new_epoch())


async def drop_batch(tx: Transaction, partition: str) -> bool:
    """Delete a batch, and say whether more is left. An interrupted drop leaves a smaller but sound partition."""
    await renew_epoch(tx, partition)
    for label, delete in (("_Node", _DELETE_NODE), ("_Tombstone", "DELETE n")):
        query = f"{changed_after(label)} WITH n LIMIT {DELETE_BATCH_SIZE} {delete} RETURN count(*)"
        if await column(tx, query, partition=partition, after=0) == [DELETE_BATCH_SIZE]:
            return True
    await rows(tx, f"{PARTITION} DELETE p", partition=partition)
    return False


async def _stored(tx: Transaction, ids: list[str]) -> dict[str, commits.StoredNode]:
    query = f"{for_each('id')} {by_id('n', 'id')}"
    found = await collect(tx, "[id, n._partition, n._label, n._version]", query, each={"items": ids})
    return {id: commits.StoredNode(*rest) for id, *rest in found}


async def _referrers(tx: Transaction, change: Commit) -> list[str]:
    if not change.delete_nodes:
        return []
    query = f"""{for_each("id", replan=True)} {by_id("n", "id")}
        MATCH (n)<--(source) WHERE source._partition = $partition RETURN DISTINCT source.id"""
    return await column(tx, query, each={"items": list(change.delete_nodes)}, partition=change.partition)


def _deletions(plan: commits.Plan) -> Iterator[_Statement]:
    for kind, batch in _by_type(plan.delete_edges).items():
        yield f"{_EACH_REPLANNED} {_MATCH_ENDS} MATCH (a)-[r:`{kind}`]->(b) DELETE r", batch
    yield f"{_EACH} {by_id('n', 'row')} {_DELETE_NODE}", plan.delete_nodes
    tombstone = "(:_Tombstone {node: row, _partition: $partition, _changed: $revision, time: $now})"
    yield f"{_EACH} CREATE {tombstone}", plan.delete_nodes


def _puts(plan: commits.Plan, stored: Mapping[str, commits.StoredNode]) -> Iterator[_Statement]:
    batches: dict[str, list[Any]] = defaultdict(list)
    for node in plan.create:
        batches[f"CREATE (n:`{node.label}`:_Node)"].append(_row(node))
    for node in plan.replace:
        old = stored[node.id].label
        relabel = f"REMOVE n:`{old}` SET n:`{node.label}`" if old != node.label else ""
        batches[f"{by_id('n', 'row.id')} {relabel}"].append(_row(node))
    for clause, batch in batches.items():
        yield f"{_EACH} {clause} SET n = row, {_INTERNAL_PROPERTIES}", batch
    yield (
        f"""{_EACH} MATCH (t:_Tombstone {{node: row}}) USING INDEX SEEK t:_Tombstone(node)
        WHERE t._partition = $partition DELETE t""",
        [node.id for node in plan.create],
    )


def _edges_and_vectors(plan: commits.Plan) -> Iterator[_Statement]:
    for kind, batch in _by_type(plan.edges).items():
        yield f"{_EACH} {_MATCH_ENDS} MERGE (a)-[r:`{kind}`]->(b) SET r = row.props", batch
    yield (
        f"{_EACH_REPLANNED} MERGE (v:_Vector {{node: row.node}}) SET v = row",
        [{"node": each.node, "model": each.model, "digest": each.digest, "data": each.values} for each in plan.vectors],
    )
    yield f"{_EACH} {by_id('n', 'row')} SET n._changed = $revision", plan.touched


def _row(node: Node) -> dict[str, Any]:
    return {**node.props, "id": node.id, "_label": node.label}


def _by_type(edges: Sequence[Edge]) -> dict[str, list[Any]]:
    batches = defaultdict(list)
    # One order for every writer makes deadlocks over shared targets rare.
    for edge in sorted(edges, key=lambda edge: (edge.type, edge.target, edge.source)):
        batches[edge.type].append({"source": edge.source, "target": edge.target, "props": edge.props})
    return batches
