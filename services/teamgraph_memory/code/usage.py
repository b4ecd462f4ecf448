"""What the team has done with code and said about it, as far as the caller's lanes reach."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.code import Citing
from teamgraph_memory.code.citations import CITES, changed_sources
from teamgraph_memory.code.members import with_members
from teamgraph_memory.code.traversal import MAX_EDGES, target_ids
from teamgraph_memory.code.view import CodeView, Entity
from teamgraph_memory.store.port import Edge, GraphStore, Node

_RECENT_SESSIONS = 500
_EXCERPT_CHARACTERS = 200


async def most_used(store: GraphStore, view: CodeView, caller: Caller) -> Counter[str]:
    sessions = await store.find(view.project, "Session", {"lane": caller.read_lanes})
    recent = sorted(sessions, key=lambda session: session.version)[-_RECENT_SESSIONS:]
    counts: Counter[str] = Counter()
    for edge in await store.edges([session.id for session in recent], "out", ("READ", "EDITED")):
        if path := view.path_of(edge.target):
            counts[path] += edge.props.get("count", 1)
    return counts


async def most_imported(store: GraphStore, view: CodeView) -> Counter[str]:
    importers = [file.place.file_id for file in view.files() if file.imports]
    return _count_targets(view, await store.edges(importers, "out", ("DEPENDS_ON",), limit=20 * MAX_EDGES))


async def edited_with(store: GraphStore, view: CodeView, path: str, sessions: Iterable[Node]) -> Counter[str]:
    """Return, for each file other than `path`, how many of the sessions edited it."""
    edges = await store.edges([session.id for session in sessions], "out", ("EDITED",), limit=MAX_EDGES)
    counts = _count_targets(view, edges)
    del counts[path]
    return counts


async def cited_by(store: GraphStore, view: CodeView, caller: Caller, target: Entity) -> list[Citing]:
    """Return the current notes and decisions that cite the target or its members, newest first."""
    edges = await store.edges(target_ids(with_members(view, target)), "in", (CITES,), limit=MAX_EDGES)
    nodes = await readable_nodes(store, caller, {edge.source for edge in edges})
    return [
        Citing(
            id=node.id,
            kind=node.props.get("kind", node.label.lower()),
            text=(node.props.get("title") or node.props.get("text", ""))[:_EXCERPT_CHARACTERS],
            author=node.props.get("author"),
            stale="; ".join(changed_sources(replace(view, read_paths=None), node.props)) or None,
        )
        for node in sorted(nodes, key=lambda node: node.props.get("time", ""), reverse=True)
        if "superseded_by" not in node.props
    ]


async def readable_nodes(store: GraphStore, caller: Caller, ids: Iterable[str]) -> list[Node]:
    nodes = await store.get(list(ids))
    return [node for node in nodes.values() if "lane" not in node.props or caller.may_read(node.props["lane"])]


def _count_targets(view: CodeView, edges: Iterable[Edge]) -> Counter[str]:
    return Counter(path for edge in edges if (path := view.path_of(edge.target)))
