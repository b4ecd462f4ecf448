"""Search as other features call it."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from teamgraph_contracts.operations.search import Signal
from teamgraph_memory.context import Memory
from teamgraph_memory.index.arrays import best
from teamgraph_memory.index.documents import is_searchable
from teamgraph_memory.index.terms import key
from teamgraph_memory.search.bm25 import look_up
from teamgraph_memory.search.embedding import QueryVectors, embed
from teamgraph_memory.search.matching import match
from teamgraph_memory.search.query import Query
from teamgraph_memory.search.ranking import Ranked, rank
from teamgraph_memory.search.scope import Scope, View
from teamgraph_memory.search.turns import speakers_named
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
    only_relevant: bool = False,
    spare: int = 0,
) -> Findings:
    """Find the best entries for a text, or the newest when it is blank. Raises Unavailable.

    Where there are turns, `spare` more are found, to fill the places of those that will be joined or dropped.
    """
    query, vectors = Query.parse(text), QueryVectors()
    if only_relevant and not query.text:
        return Findings([], [])
    indexes = await asyncio.gather(*map(memory.indexes.current, scope.partitions))
    if query.text and "vector" not in without:
        speakers = [name for index in indexes for name in speakers_named(index.rows, scope.lanes, query)]
        vectors = await embed(memory.embedder, query, query.without(speakers), embed_wait_s)
    views = [View(index, scope) for index in indexes if len(index.rows)]
    if any(view.of_kinds(["conversation"]).any() for view in views):
        limit += spare
    ranked = (
        rank(memory.ranking, views, query, vectors, limit, without, only_relevant=only_relevant)
        if query.text
        else _newest(views, limit)
    )
    notices = list(vectors.notices)
    if vectors.notes and (pending := sum(int((view.wanted & view.index.without_vector()).sum()) for view in views)):
        notices.append(f"Entries that await a vector, and match only by keyword until then: {pending}.")
    nodes = await memory.store.get([entry.id for entry in ranked]) if ranked else {}
    found = [Found(nodes[entry.id], entry) for entry in ranked if entry.id in nodes]
    # An entry can move to another lane between the ranking and this read.
    lanes = {None, *scope.lanes}
    return Findings([f for f in found if is_searchable(f.node) and f.node.props.get("lane") in lanes], notices)


async def lane_fits(memory: Memory, text: str, project: str, lanes: Sequence[str]) -> dict[str, float]:
    """How well each lane's closest entry fits a text, from 0 to 1. It reads no entry. Raises Unavailable."""
    query = Query.parse(text)
    vector = (await embed(memory.embedder, query, query, _EMBED_WAIT_S)).notes if query.text else None
    view = View(await memory.indexes.current(project), Scope(partitions=[project], lanes=lanes))
    (lookup,) = look_up([view], query.terms)
    lane_of, matrix = view.index.rows["lane"], view.index.matrix
    return {
        lane: match(lookup, query, view.entries & (lane_of == key(lane)), matrix, vector).strength for lane in lanes
    }


def _newest(views: Sequence[View], limit: int) -> list[Ranked]:
    dated = [
        (view.index.rows["time"][row], view.index.rows.ids[row])
        for view in views
        for row in best(view.wanted * np.maximum(view.index.rows["time"], 1), limit)
    ]
    return [Ranked(node_id, 0.0, {}) for _, node_id in sorted(dated, key=lambda pair: -pair[0])[:limit]]
