"""Runs a search: parses the query, catches the indexes up, ranks, and reads the found nodes."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from teamgraph_contracts.operations.search import Signal
from teamgraph_embeddings.port import Embedder
from teamgraph_memory.index.arrays import Mask, top_k
from teamgraph_memory.index.documents import is_searchable
from teamgraph_memory.index.indexes import Indexes
from teamgraph_memory.index.terms import hash_key
from teamgraph_memory.search.features.turns import speakers_named
from teamgraph_memory.search.model import RankingModel
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.ranking.ranker import Ranked, rank
from teamgraph_memory.search.retrieval.bm25 import read_postings
from teamgraph_memory.search.retrieval.embedding import QueryEmbeddings, embed_query
from teamgraph_memory.search.retrieval.matching import match
from teamgraph_memory.search.scope import IndexView, Scope
from teamgraph_memory.store.port import GraphStore, Node

_EMBED_WAIT_S = 5.0
_SPARE_TURNS = 20


@dataclass(frozen=True)
class Found:
    node: Node
    rank: Ranked


@dataclass(frozen=True)
class SearchResult:
    found: Sequence[Found]
    notices: Sequence[str]
    """Why the search was weaker than it can be."""


@dataclass(frozen=True)
class SearchEngine:
    store: GraphStore
    indexes: Indexes
    embedder: Embedder | None
    model: RankingModel

    async def search(
        self,
        text: str,
        scope: Scope,
        limit: int,
        *,
        without: Collection[Signal] = (),
        embed_wait_s: float = _EMBED_WAIT_S,
        only_relevant: bool = False,
        overfetch: bool = False,
    ) -> SearchResult:
        """Find the best entries for a text, or the newest when it is blank. Raises Unavailable.

        With `overfetch`, a scope that has turns gives more than `limit`, to replace turns that get merged or dropped.
        """
        query, embeddings = Query.parse(text), QueryEmbeddings()
        if only_relevant and not query.text:
            return SearchResult([], [])
        indexes = await asyncio.gather(*map(self.indexes.current, scope.partitions))
        if query.text and "vector" not in without:
            speakers = [name for index in indexes for name in speakers_named(index.rows, scope.lanes, query)]
            embeddings = await embed_query(self.embedder, query, query.without(speakers), embed_wait_s)
        views = [IndexView(index, scope) for index in indexes if len(index.rows)]
        if overfetch and any(view.of_kinds(["conversation"]).any() for view in views):
            limit += _SPARE_TURNS
        if query.text:
            ranked = rank(self.model, views, query, embeddings, limit, without, only_relevant=only_relevant)
        else:
            ranked = _newest(views, limit)
        notices = list(embeddings.notices)
        without_vector = (np.count_nonzero(_listed(view) & view.index.without_vector()) for view in views)
        if embeddings.notes and (pending := sum(without_vector)):
            notices.append(f"Entries that await a vector, and match only by keyword until then: {pending}.")
        nodes = await self.store.get([entry.id for entry in ranked]) if ranked else {}
        found = [Found(nodes[entry.id], entry) for entry in ranked if entry.id in nodes]
        # An entry can move to another lane between the ranking and this read.
        lanes = {None, *scope.lanes}
        return SearchResult([f for f in found if is_searchable(f.node) and f.node.props.get("lane") in lanes], notices)

    async def lane_fits(self, text: str, project: str, lanes: Sequence[str]) -> dict[str, float]:
        """Score each lane's closest entry against a text, from 0 to 1, without reading it. Raises Unavailable."""
        query = Query.parse(text)
        embedding = (await embed_query(self.embedder, query, query, _EMBED_WAIT_S)).notes if query.text else None
        view = IndexView(await self.indexes.current(project), Scope(partitions=[project], lanes=lanes))
        (postings,) = read_postings([view], query.terms)
        lane_of, matrix = view.index.rows["lane"], view.index.matrix
        entries = {lane: view.entries & (lane_of == hash_key(lane)) for lane in lanes}
        return {lane: match(postings, query, rows, matrix, embedding).strength for lane, rows in entries.items()}


def _listed(view: IndexView) -> Mask:
    """Select the wanted rows. Commits would outnumber the rest, so they count only if their kind is asked for."""
    return view.wanted if "commit" in view.scope.kinds else view.wanted & view.entries


def _newest(views: Sequence[IndexView], limit: int) -> list[Ranked]:
    dated = [
        (view.index.rows["time"][row], view.index.rows.ids[row])
        for view in views
        for row in top_k(np.where(_listed(view), np.maximum(view.index.rows["time"], 1), 0), limit)
    ]
    return [Ranked(node_id, 0.0, {}) for _, node_id in sorted(dated, key=lambda pair: -pair[0])[:limit]]
