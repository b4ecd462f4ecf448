"""Search as other features call it."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from teamgraph_contracts.operations.search import Signal
from teamgraph_core.errors import TeamgraphError
from teamgraph_memory.context import Memory
from teamgraph_memory.index.arrays import Floats, best
from teamgraph_memory.index.documents import is_searchable, query_as_read_by
from teamgraph_memory.index.terms import key
from teamgraph_memory.search.bm25 import look_up
from teamgraph_memory.search.matching import match
from teamgraph_memory.search.query import Query
from teamgraph_memory.search.ranking import Meaning, Ranked, rank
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
) -> Findings:
    """The best entries for a text, or the newest when it is blank. Raises Unavailable."""
    query = Query.parse(text)
    (vector, notices), for_files, indexes = await asyncio.gather(
        _embed(memory, "" if "vector" in without else query.text, embed_wait_s),
        _embed_for_files(memory, "" if "vector" in without else query.text, embed_wait_s),
        asyncio.gather(*map(memory.indexes.current, scope.partitions)),
    )
    if memory.embedder and memory.embedder.for_files is memory.embedder:
        for_files = vector
    meaning = Meaning(vector, vector, for_files)
    speakers = [name for index in indexes for name in speakers_named(index.rows, scope.lanes, query)]
    if vector is not None and (for_turns := query.without(speakers)) != query:
        nameless, _ = await _embed(memory, for_turns.text, embed_wait_s / 2)
        meaning = Meaning(vector, vector if nameless is None else nameless, for_files)
    views = [View(index, scope) for index in indexes if len(index.rows)]
    ranked = rank(views, query, meaning, limit, without) if query.text else _newest(views, limit)
    if meaning.whole is not None and (pending := sum(int((v.wanted & v.index.without_vector()).sum()) for v in views)):
        notices.append(f"Entries that await a vector, and match only by keyword until then: {pending}.")
    nodes = await memory.store.get([entry.id for entry in ranked]) if ranked else {}
    found = [Found(nodes[entry.id], entry) for entry in ranked if entry.id in nodes]
    # An entry can move to another lane between the ranking and this read.
    lanes = {None, *scope.lanes}
    return Findings([f for f in found if is_searchable(f.node) and f.node.props.get("lane") in lanes], notices)


async def lane_fits(memory: Memory, text: str, project: str, lanes: Sequence[str]) -> dict[str, float]:
    """How well each lane's closest entry fits a text, from 0 to 1. It reads no entry. Raises Unavailable."""
    query = Query.parse(text)
    vector, _ = await _embed(memory, query.text, _EMBED_WAIT_S)
    view = View(await memory.indexes.current(project), Scope(partitions=[project], lanes=lanes))
    (lookup,) = look_up([view], query.terms)
    lane_of = view.index.rows["lane"]
    return {lane: match(lookup, query, view.entries & (lane_of == key(lane)), vector).strength for lane in lanes}


async def _embed(memory: Memory, text: str, wait_s: float) -> tuple[Floats | None, list[str]]:
    """The vector, or a notice of why there is none."""
    if not text:
        return None, []
    if not memory.embedder:
        return None, ["The embedder is off, so this search matched words and not meaning."]
    try:
        return await memory.embedder.embed_query(text, wait_s), []
    except TeamgraphError as error:
        return None, [f"This search matched words and not meaning. {error.message}"]


async def _embed_for_files(memory: Memory, text: str, wait_s: float) -> Floats | None:
    """Embed the query with the model for files, if they have one of their own and it is ready."""
    if not text or not memory.embedder or (embedder := memory.embedder.for_files) is memory.embedder:
        return None
    try:
        return await embedder.embed_query(query_as_read_by(embedder.model, text), wait_s)
    except TeamgraphError:
        return None


def _newest(views: Sequence[View], limit: int) -> list[Ranked]:
    dated = [
        (view.index.rows["time"][row], view.index.rows.ids[row])
        for view in views
        for row in best(view.wanted * np.maximum(view.index.rows["time"], 1), limit)
    ]
    return [Ranked(node_id, 0.0, {}, 0.0, 0.0) for _, node_id in sorted(dated, key=lambda pair: -pair[0])[:limit]]
