"""Finds the neighbours that a caller may see, with a bounded number of reads."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.neighbourhood import MEMORY_NEIGHBOURHOOD, Neighbourhood, NeighbourhoodGet
from teamgraph_core.errors import NotFound
from teamgraph_memory.context import Memory
from teamgraph_memory.graph_browser import views
from teamgraph_memory.index.documents import is_searchable
from teamgraph_memory.persistence.visibility import is_visible
from teamgraph_memory.store.port import Edge, GraphStore, Node
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()

_MAX_EDGES_PER_DIRECTION = 1000
_BATCH_SIZE = 100


@routes.handle(MEMORY_NEIGHBOURHOOD)
async def neighbourhood(memory: Memory, call: Call, request: NeighbourhoodGet) -> Neighbourhood:
    store, caller, known = memory.store, call.caller, set(request.known)
    centre = (await store.get([request.id])).get(request.id)
    if centre is None or not is_visible(centre, caller):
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
        node=views.node_details(centre),
        neighbours=[views.node_summary(node) for node in shown],
        edges=[views.edge_summary(edge) for edge in edges if _other_end(edge, centre.id) in reached],
        more=len(new) > len(shown),
    )


async def _interleaved_edges(store: GraphStore, id: str) -> list[Edge]:
    """Return a node's edges round-robin by type and direction, so that a file's many chunks do not hide its note."""
    kinds: dict[tuple[str, str], list[Edge]] = defaultdict(list)
    for direction in ("out", "in"):
        for edge in await store.edges([id], direction, limit=_MAX_EDGES_PER_DIRECTION):
            if edge.source != edge.target:
                kinds[direction, edge.type].append(edge)
    return [edge for edge in chain.from_iterable(zip_longest(*kinds.values())) if edge]


async def _first_visible(store: GraphStore, caller: Caller, ids: Sequence[str], count: int) -> list[Node]:
    visible: list[Node] = []
    for start in range(0, len(ids), _BATCH_SIZE):
        page = ids[start : start + _BATCH_SIZE]
        nodes = await store.get(page)
        visible += (nodes[id] for id in page if id in nodes and is_visible(nodes[id], caller))
        if len(visible) >= count:
            break
    return visible[:count]


def _other_end(edge: Edge, id: str) -> str:
    return edge.target if edge.source == id else edge.source


def _not_found(id: str) -> NotFound:
    return NotFound(f"There is no node {id[:80]!r} that you may see in this project. Search gives the current ids.")
