"""Queries. Each names its index: the planner's statistics are of the whole graph, and mislead it within a partition."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from teamgraph_memory.store import feed
from teamgraph_memory.store.commits import identifier, indexed_name, parse_condition
from teamgraph_memory.store.neo4j.connection import Transaction, collect, column, rows
from teamgraph_memory.store.port import Changes, Cursor, Direction, Edge, Node, Properties, Vector

PARTITION = "MATCH (p:_Partition {name: $partition}) USING INDEX SEEK p:_Partition(name)"
LOCK = "SET p.locked = true REMOVE p.locked"


def for_each(variable: str, *, replan: bool = False) -> str:
    """Return a clause that unwinds the parameter `each={"items": [...]}`.

    Planning a statement costs more than running it on a batch. Neo4j plans again for each size of list, unless the
    list is inside a map, and as the graph grows, which helps only where the hints leave it a choice.
    """
    return f"{'' if replan else 'CYPHER replan=skip '}UNWIND $each.items AS {variable}"


def by_id(variable: str, id: str) -> str:
    return f"MATCH ({variable}:_Node {{id: {id}}}) USING INDEX SEEK {variable}:_Node(id)"


def changed_after(label: str, revision: str = "$after") -> str:
    """Return a clause that matches as `n` what changed in $partition after a revision."""
    return f"""MATCH (n:{label}) USING INDEX SEEK n:{label}(_partition, _changed)
        WHERE n._partition = $partition AND n._changed > {revision}"""


async def get(tx: Transaction, ids: Sequence[str]) -> dict[str, Node]:
    found = await _nodes(tx, f"{for_each('id')} {by_id('n', 'id')}", each={"items": list(set(ids))})
    return {node.id: node for node in found}


async def find(
    tx: Transaction, partition: str, label: str, where: Properties, after: str, limit: int | None
) -> list[Node]:
    conditions = ["n._partition = $partition AND n._label = $label AND n.id > $after"]
    options: dict[str, Any] = {}
    for name, wanted in where.items():
        options[f"any_{name}"], or_absent = parse_condition(wanted)
        matches = f"n.`{identifier(name)}` IN $any_{name}"
        conditions.append(f"({matches} OR n.`{name}` IS NULL)" if or_absent else matches)
    # Sorting on the index's whole key lets a page be read in order, without sorting the label.
    query = f"""MATCH (n:_Node) USING INDEX SEEK n:_Node(_partition, _label, {indexed_name(where) or "id"})
        WHERE {" AND ".join(conditions)} WITH n ORDER BY n._partition, n._label, n.id {_limit(limit)}"""
    return await _nodes(tx, query, partition=partition, label=label, after=after, limit=limit, **options)


async def nodes(tx: Transaction, partition: str, after: str, limit: int) -> list[Node]:
    query = """MATCH (n:_Node) USING INDEX SEEK n:_Node(id) WHERE n.id > $after AND n._partition = $partition
        WITH n ORDER BY n.id LIMIT $limit"""
    return await _nodes(tx, query, partition=partition, after=after, limit=limit)


async def count(tx: Transaction, partition: str, label: str) -> int:
    query = """MATCH (n:_Node) USING INDEX SEEK n:_Node(_partition, _label, id)
        WHERE n._partition = $partition AND n._label = $label AND n.id IS NOT NULL RETURN count(n)"""
    (total,) = await column(tx, query, partition=partition, label=label)
    return int(total)


async def edges(
    tx: Transaction, ids: Sequence[str], direction: Direction, types: Sequence[str], limit: int | None
) -> list[Edge]:
    names = "|".join(f"`{identifier(name)}`" for name in sorted(types))
    edge = f"[r:{names}]" if types else "[r]"
    step = {"out": f"-{edge}->", "in": f"<-{edge}-", "both": f"-{edge}-"}[direction]
    # The other end is tested as a value. As a label in the pattern, it would tempt the planner to start from there.
    query = f"""{for_each("id", replan=True)} {by_id("n", "id")} MATCH (n){step}(other) WHERE other._label <> ''
        WITH DISTINCT r WITH r, startNode(r).id AS source, type(r) AS type, endNode(r).id AS target
        ORDER BY source, type, target {_limit(limit)}"""
    found = await collect(tx, "[source, type, target, properties(r)]", query, each={"items": list(ids)}, limit=limit)
    return [Edge(*row) for row in found]


async def vectors(tx: Transaction, ids: Sequence[str]) -> dict[str, Vector]:
    query = f"{for_each('id')} MATCH (v:_Vector {{node: id}}) USING INDEX SEEK v:_Vector(node)"
    found = await collect(tx, "[id, v.model, v.digest, v.data]", query, each={"items": list(ids)})
    return {id: Vector(id, model, digest, bytes(data)) for id, model, digest, data in found if data is not None}


async def head(tx: Transaction, partition: str, lock: str = "") -> feed.Head:
    found = await rows(tx, f"{PARTITION} {lock} RETURN p.epoch, p.revision, p.horizon", partition=partition)
    return feed.Head(*found[0]) if found else feed.Head()


async def changes(tx: Transaction, partition: str, cursor: Cursor | None, limit: int) -> Changes:
    # Neo4j has no snapshots. Without the lock, a commit could move a node out of the range being read, or show its
    # revision before its nodes reach the index, and the reader would pass them by.
    newest = await head(tx, partition, LOCK)
    start = feed.resume(newest, cursor)
    after = {"after": start.revision, "deleted_after": feed.deletions_after(start)}

    async def select(of_nodes: str, of_tombstones: str, end: int, window: str = "") -> list[Any]:
        def listed(value: str, label: str, bound: str) -> str:
            return f"""COLLECT {{ {changed_after(label, bound)} AND n._changed <= $end
                RETURN n.{value} ORDER BY n._partition, n._changed {window} }}"""

        query = f"RETURN {listed(of_nodes, '_Node', '$after')}, {listed(of_tombstones, '_Tombstone', '$deleted_after')}"
        return (await rows(tx, query, partition=partition, end=end, skip=limit - 1, **after))[0]

    end = newest.revision
    # A page ends with a whole commit, so one commit is one page whatever its size.
    if end > start.revision + 1:
        end = feed.page_end(newest, chain(*await select("_changed", "_changed", end, "SKIP $skip LIMIT 1")))
    return feed.page(newest, start, end, *await select("id", "node", end))


async def partitions(tx: Transaction) -> list[str]:
    query = "MATCH (p:_Partition) USING INDEX SEEK p:_Partition(name) WHERE p.name >= '' RETURN p.name ORDER BY p.name"
    return await column(tx, query)


def _limit(limit: int | None) -> str:
    return "" if limit is None else "LIMIT $limit"


async def _nodes(tx: Transaction, match: str, **parameters: Any) -> list[Node]:
    found = await collect(tx, "properties(n)", match, **parameters)
    # A node that is deleted while it is read comes back without its properties.
    return [_node(stored) for stored in found if stored.keys() >= {"id", "_label", "_partition", "_version"}]


def _node(stored: dict[str, Any]) -> Node:
    props = {name: value for name, value in stored.items() if name != "id" and not name.startswith("_")}
    return Node(stored["id"], stored["_label"], props, stored["_partition"], stored["_version"])
