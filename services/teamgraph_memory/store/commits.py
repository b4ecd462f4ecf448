"""Turns a commit into a plan of writes, for every database. An adapter locks, looks up, and writes the plan."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from teamgraph_core.errors import Invalid, TooLarge
from teamgraph_memory.store.port import INDEXED, Commit, Edge, Node, PreconditionFailed, Properties, Vector

MAX_KEY_BYTES = 4096
"""The limit for ids and indexed properties. Neo4j cannot index a key of about 8 kB."""

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")


class StoredNode(NamedTuple):
    """What a plan needs to know of an existing node."""

    partition: str
    label: str
    version: int


@dataclass(frozen=True, slots=True)
class Plan:
    """The writes of a commit, in order. Nothing appears twice, and every node that is referred to exists by then."""

    delete_edges: list[Edge]
    delete_nodes: list[str]
    create: list[Node]
    replace: list[Node]
    edges: list[Edge]
    vectors: list[Vector]
    touched: list[str]
    """Nodes that are not put, but must appear in the feed for their edges or vector."""


@lru_cache(maxsize=1024)
def identifier(name: str) -> str:
    """Return a label, edge type or property name if it is safe to write into a query. Raises Invalid."""
    if not _NAME.fullmatch(name):
        raise Invalid(f"{name!r} cannot name a label, edge type or property: use a letter, then letters, digits or _.")
    return name


def parse_condition(wanted: Any) -> tuple[list[Any], bool]:
    """Return the values that meet a condition of `find`, and whether an absent property does."""
    options = list(wanted) if isinstance(wanted, list | tuple | set | frozenset) else [wanted]
    return [option for option in options if option is not None], None in options


def indexed_name(where: Properties) -> str | None:
    """Return the property whose index serves these conditions, if any does."""
    return next((name for name in INDEXED if name in where and not parse_condition(where[name])[1]), None)


def referenced_ids(commit: Commit) -> list[str]:
    """Return the ids that an adapter must look up for `plan`."""
    targets = (edge.target for edge in (*commit.edges, *commit.delete_edges))
    return list({*commit.expect, *_changed_ids(commit), *targets})


def plan(commit: Commit, stored: Mapping[str, StoredNode], referrers: Collection[str]) -> Plan:
    """Decide the writes. `referrers` are the partition's nodes with an edge to one that the commit deletes."""
    _check_preconditions(commit, stored)
    _check_partition(commit, stored)
    deleted = {id for id in commit.delete_nodes if id in stored}
    kept = stored.keys() - deleted
    nodes = {node.id: _clean_node(node) for node in commit.nodes}
    existing = kept | nodes.keys()

    unlinked = [edge for edge in _distinct(commit.delete_edges) if edge.source in kept and edge.target in kept]
    edges = [edge for edge in _distinct(commit.edges) if edge.source in existing and edge.target in existing]
    vectors = {vector.node: vector for vector in commit.vectors if vector.node in existing}
    touched = {*referrers, *vectors, *(edge.source for edge in (*unlinked, *edges))} - deleted - nodes.keys()
    return Plan(
        delete_edges=unlinked,
        delete_nodes=sorted(deleted),
        create=[node for node in nodes.values() if node.id not in kept],
        replace=[node for node in nodes.values() if node.id in kept],
        edges=edges,
        vectors=list(vectors.values()),
        touched=sorted(touched),
    )


def _check_preconditions(commit: Commit, stored: Mapping[str, StoredNode]) -> None:
    for id, expected in commit.expect.items():
        version = stored[id].version if id in stored else 0
        if version != expected:
            raise PreconditionFailed(f"{id} is at version {version}, not {expected}")


def _changed_ids(commit: Commit) -> list[str]:
    return [
        *commit.delete_nodes,
        *(node.id for node in commit.nodes),
        *(vector.node for vector in commit.vectors),
        *(edge.source for edge in (*commit.edges, *commit.delete_edges)),
    ]


def _check_partition(commit: Commit, stored: Mapping[str, StoredNode]) -> None:
    for id in _changed_ids(commit):
        if id in stored and stored[id].partition != commit.partition:
            raise Invalid(f"{id!r} belongs to another partition, so a commit to {commit.partition!r} cannot change it.")


def _distinct(edges: Collection[Edge]) -> list[Edge]:
    last = {(edge.source, identifier(edge.type), edge.target): edge.props for edge in edges}
    return [Edge(*key, _clean(props)) for key, props in last.items()]


def _clean_node(node: Node) -> Node:
    identifier(node.label)
    props = _clean(node.props)
    if "id" in props or not node.id:
        raise Invalid(f"A {node.label} needs its id in Node.id, and no property named id.")
    for name, key in (("id", node.id), *((name, props.get(name)) for name in INDEXED)):
        if isinstance(key, str) and len(key.encode()) > MAX_KEY_BYTES:
            raise TooLarge(f"The {name} of a {node.label} may have {MAX_KEY_BYTES} bytes; {key[:60]!r}... has more.")
    return replace(node, props=props)


def _clean(props: Properties) -> dict[str, Any]:
    return {identifier(name): _checked_value(name, value) for name, value in props.items() if value is not None}


def _checked_value(name: str, value: Any) -> Any:
    if type(value) is str:
        return value
    is_list = isinstance(value, list | tuple)
    kinds = {_value_type(item) for item in (value if is_list else (value,))}
    if None in kinds or len(kinds) > 1:
        raise Invalid(f"{name} must be a string, a finite 64-bit number, a boolean, or a list of one of those.")
    return list(value) if is_list else value


def _value_type(value: Any) -> str | None:
    match value:
        case str():
            return "string"
        case bool():
            return "boolean"
        case int() if -(2**63) <= value < 2**63:
            return "number"
        case float() if math.isfinite(value):
            return "number"
    return None
