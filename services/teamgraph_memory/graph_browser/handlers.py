"""Finds the neighbours that a caller may see, with a bounded number of reads."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.neighbourhood import (
    MEMORY_NEIGHBOURHOOD,
    GraphEdge,
    GraphNode,
    Neighbourhood,
    NeighbourhoodGet,
    NodeDetails,
)
from teamgraph_core.errors import NotFound
from teamgraph_core.excerpts import one_line, shortened
from teamgraph_memory.context import Memory
from teamgraph_memory.index.documents import is_searchable
from teamgraph_memory.persistence.visibility import COMMIT, get_visible
from teamgraph_memory.store.port import Edge, GraphStore, Node
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()

_MAX_EDGES_PER_DIRECTION = 1000
_BATCH_SIZE = 100
_CAPTION_CHARS, _VALUE_CHARS, _TEXT_CHARS = 120, 500, 4000
_CAPTIONS = ("title", "qualified", "name", "command", "feedback", "domain", "action", "path", "text", "session", "date")
"""A node's caption is the first of these properties that it has."""
_INTERNAL = {
    *("digest", "hash", "checkout", "parent", "windows", "activity_keys", "totals", "latest"),
    *("cited_digests", "cited_project", "holds_in", "project", "kind"),
}
_SHOWN_OF_COMMITS = {"hash", "author", "time", "files", "pull_request", "issues", "reverts", "reverted_by", "noise"}
_DUPLICATES = {"text", "createdBy", "raw_text", "reasoning"}
"""Properties that repeat what is shown under another name."""


@routes.handle(MEMORY_NEIGHBOURHOOD)
async def neighbourhood(memory: Memory, call: Call, request: NeighbourhoodGet) -> Neighbourhood:
    store, caller, known = memory.store, call.caller, set(request.known)
    centre = (await get_visible(store, caller, [request.id])).get(request.id)
    if centre is None:
        raise _not_found(request.id)
    edges = await _interleaved_edges(store, centre.id)
    ends = list(dict.fromkeys(_other_end(edge, centre.id) for edge in edges))
    old = await _first_visible(store, caller, [id for id in ends if id in known], len(known))
    new = await _first_visible(store, caller, [id for id in ends if id not in known], request.limit + 1)
    # A topic or an expert's step has no lane of its own, so it is as private as its neighbours.
    if not (old or new or is_searchable(centre)):
        raise _not_found(request.id)
    shown = new[: request.limit]
    reached = {node.id for node in (*old, *shown)}
    return Neighbourhood(
        node=_node_details(centre),
        neighbours=[_node_summary(node) for node in shown],
        edges=[_edge_summary(edge) for edge in edges if _other_end(edge, centre.id) in reached],
        more=len(new) > len(shown),
    )


async def _interleaved_edges(store: GraphStore, id: str) -> list[Edge]:
    """Return a node's edges round-robin by type and direction, so that a file's many chunks do not hide its note."""
    groups: dict[tuple[str, str], list[Edge]] = defaultdict(list)
    for direction in ("out", "in"):
        for edge in await store.edges([id], direction, limit=_MAX_EDGES_PER_DIRECTION):
            if edge.source != edge.target:
                groups[direction, edge.type].append(edge)
    return [edge for edge in chain.from_iterable(zip_longest(*groups.values())) if edge]


async def _first_visible(store: GraphStore, caller: Caller, ids: Sequence[str], count: int) -> list[Node]:
    visible: list[Node] = []
    for start in range(0, len(ids), _BATCH_SIZE):
        visible += (await get_visible(store, caller, ids[start : start + _BATCH_SIZE])).values()
        if len(visible) >= count:
            break
    return visible[:count]


def _other_end(edge: Edge, id: str) -> str:
    return edge.target if edge.source == id else edge.source


def _not_found(id: str) -> NotFound:
    return NotFound(f"There is no node {id[:80]!r} that you may see in this project. Search gives the current ids.")


def _node_summary(node: Node) -> GraphNode:
    caption = next((str(node.props[name]) for name in _CAPTIONS if node.props.get(name)), node.label)
    caption = one_line(shortened(caption, _CAPTION_CHARS))
    return GraphNode(id=node.id, label=node.label, caption=caption, path=node.props.get("path"))


def _node_details(node: Node) -> NodeDetails:
    shown = _SHOWN_OF_COMMITS if node.label == COMMIT else node.props.keys() - _INTERNAL - _DUPLICATES
    properties = {
        name: shortened(", ".join(map(str, value)) if isinstance(value, list) else str(value), _VALUE_CHARS)
        for name, value in sorted(node.props.items())
        if name in shown and value not in ("", [])
    }
    text = shortened(node.props.get("text", ""), _TEXT_CHARS)
    return NodeDetails(**dict(_node_summary(node)), text=text or None, properties=properties)


def _edge_summary(edge: Edge) -> GraphEdge:
    return GraphEdge(source=edge.source, type=edge.type, target=edge.target, guess=edge.props.get("guess") or None)
