"""Search as other features call it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from teamgraph_contracts.operations.search import Signal
from teamgraph_core.errors import TeamgraphError
from teamgraph_memory.context import Memory
from teamgraph_memory.index.arrays import Floats, best
from teamgraph_memory.index.documents import is_searchable
from teamgraph_memory.search.query import Query
from teamgraph_memory.search.ranking import Ranked, rank
from teamgraph_memory.search.scope import Scope, View
from teamgraph_memory.store.port import Node

_EMBED_WAIT_S = 5.0


@dataclass(frozen=True)
class Found:
    node: Node
    rank: Ranked


@dataclass(frozen=True)
class Findings:
    found: Sequence[Found]
    notices: Sequence[str]
    """Why the search was weaker than it can be."""


async def search(
    memory: Memory,
    text: str,
    scope: Scope,
    limit: int,
    *,
    without: Collection[Signal] = (),
    embed_wait_s: float = _EMBED_WAIT_S,
) -> Findings:
    """The best entries for a text, or the newest when it is blank. Raises Unavailable."""
    query = Query.parse(text)
    use_vectors = bool(query.text) and "vector" not in without
    vector, notices = await _embed(memory, query, embed_wait_s) if use_vectors else (None, [])
    views = await _views(memory, scope)
    ranked = rank(views, query, vector, limit, without) if query.text else _newest(views, limit)
    if vector is not None and (pending := sum(int((v.wanted & v.index.without_vector()).sum()) for v in views)):
        notices.append(f"Entries that await a vector, and match only by keyword until then: {pending}.")
    nodes = await memory.store.get([entry.id for entry in ranked]) if ranked else {}
    found = [Found(nodes[entry.id], entry) for entry in ranked if entry.id in nodes]
    # An entry can move to another lane between the ranking and this read.
    lanes = {None, *scope.lanes}
    return Findings([f for f in found if is_searchable(f.node) and f.node.props.get("lane") in lanes], notices)


async def lane_fits(memory: Memory, text: str, project: str, lanes: Sequence[str]) -> dict[str, float]:
    """How well each lane's closest entry fits a text, from 0 to 1. It reads no entry. Raises Unavailable."""
    query = Query.parse(text)
    vector, _ = await _embed(memory, query, _EMBED_WAIT_S)
    index = await memory.indexes.current(project)
    everywhere = Scope(partitions=[project], lanes=lanes, laneless=False)
    fits = {}
    for lane in lanes:
        ranked = rank([View(index, replace(everywhere, lanes=[lane]))], query, vector, 3, ("graph", "pagerank"))
        fits[lane] = max(((max(e.cosine, 0) + min(e.coverage, 1)) / 2 for e in ranked), default=0.0)
    return fits


async def _embed(memory: Memory, query: Query, wait_s: float) -> tuple[Floats | None, list[str]]:
    if not memory.embedder:
        return None, ["The embedder is off, so this search matched words and not meaning."]
    try:
        return await memory.embedder.embed_query(query.text, wait_s), []
    except TeamgraphError as error:
        return None, [f"This search matched words and not meaning. {error.message}"]


async def _views(memory: Memory, scope: Scope) -> list[View]:
    indexes = [await memory.indexes.current(partition) for partition in scope.partitions]
    return [View(index, scope) for index in indexes if len(index.rows)]


def _newest(views: Sequence[View], limit: int) -> list[Ranked]:
    dated = [
        (view.index.rows["time"][row], view.index.rows.ids[row])
        for view in views
        for row in best(view.wanted * np.maximum(view.index.rows["time"], 1), limit)
    ]
    return [Ranked(node_id, 0.0, {}, 0.0, 0.0) for _, node_id in sorted(dated, key=lambda pair: -pair[0])[:limit]]
