"""What the team has done with code and said about it, as far as the caller's lanes reach."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.code import Citing
from teamgraph_memory.code.citations import CITES, changed_sources
from teamgraph_memory.code.members import with_members
from teamgraph_memory.code.view import CodeView, Source
from teamgraph_memory.code.walks import MAX_EDGES, target_ids
from teamgraph_memory.store.port import Edge, GraphStore, Node

_RECENT_SESSIONS = 500
_EXCERPT_CHARACTERS = 200


async def most_used(store: GraphStore, view: CodeView, caller: Caller) -> Counter[str]:
    sessions = await store.find(view.project, "Session", {"lane": caller.read_lanes})
    recent = sorted(sessions, key=lambda session: session.version)[-_RECENT_SESSIONS:]
    edges = await store.edges([session.id for session in recent], "out", ("READ", "EDITED"))
    return await _by_path(store, view, [(edge, edge.props.get("count", 1)) for edge in edges])


async def most_imported(store: GraphStore, view: CodeView) -> Counter[str]:
    importers = [file.place.file_id for file in view.files() if file.imports]
    edges = await store.edges(importers, "out", ("DEPENDS_ON",), limit=20 * MAX_EDGES)
    return await _by_path(store, view, [(edge, 1) for edge in edges])


async def edited_with(store: GraphStore, view: CodeView, caller: Caller, target: Source) -> Counter[str]:
    """By path, the number of sessions that edited both that file and the target's."""
    sessions = await _readable_sources(store, caller, [Source(target.file)], "EDITED")
    edges = await store.edges([session.id for session in sessions], "out", ("EDITED",), limit=MAX_EDGES)
    counts = await _by_path(store, view, [(edge, 1) for edge in edges])
    del counts[target.file.path]
    return counts


async def cited_by(store: GraphStore, view: CodeView, caller: Caller, target: Source) -> list[Citing]:
    """Current notes and decisions, newest first."""
    nodes = await _readable_sources(store, caller, with_members(view, target), CITES)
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


async def _readable_sources(store: GraphStore, caller: Caller, targets: Sequence[Source], type: str) -> list[Node]:
    edges = await store.edges(target_ids(targets), "in", (type,), limit=MAX_EDGES)
    nodes = await store.get(list({edge.source for edge in edges}))
    return [node for node in nodes.values() if "lane" not in node.props or caller.may_read(node.props["lane"])]


async def _by_path(store: GraphStore, view: CodeView, weighted: Sequence[tuple[Edge, int]]) -> Counter[str]:
    files = await store.get(list({edge.target for edge, _ in weighted}))
    counts: Counter[str] = Counter()
    for edge, weight in weighted:
        if edge.target in files and view.file(path := files[edge.target].props["path"]):
            counts[path] += weight
    return counts
