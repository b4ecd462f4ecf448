"""Turns found nodes into hits, reading the turns around them and the code that they cite."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.search import Hit
from teamgraph_memory.code.citations import changed_sources
from teamgraph_memory.code.graph import CodeGraph
from teamgraph_memory.index.adjacency import EdgeType
from teamgraph_memory.index.contents import IndexContents
from teamgraph_memory.index.documents import is_searchable
from teamgraph_memory.index.indexes import Indexes
from teamgraph_memory.index.rows import epoch_seconds
from teamgraph_memory.persistence.visibility import is_visible
from teamgraph_memory.search.results.commits import commit_hit
from teamgraph_memory.search.results.exchanges import (
    Exchange,
    add_exchange,
    exchange_of,
    is_complete,
    is_from_user,
    turn_id,
)
from teamgraph_memory.search.results.hits import exchange_hit
from teamgraph_memory.store.port import GraphStore, Node

_READ_AHEAD = (4, 12, 48, 192)
"""Turns to read in each round. Most exchanges are short, but an agent may report many steps before it concludes."""


@dataclass(frozen=True)
class Presenter:
    store: GraphStore
    indexes: Indexes
    code: CodeGraph

    async def exchanges(
        self,
        caller: Caller,
        ranked: Sequence[Node],
        limit: int,
        *,
        unasked: bool,
        as_of: str | None = None,
        keyword_matches: Collection[str] = (),
    ) -> list[Exchange]:
        """Return up to `limit` exchanges for entries in order of rank, with each exchange once.

        `unasked` is for hits that are shown without a search, as in a recall. They include no unanswered question or
        request. In a search, one only fills a position that is left over, but comes first if no other hit is among
        the ids `keyword_matches`, since otherwise no search could find it.
        """
        placed: list[Exchange] = []
        unanswered: list[Exchange] = []
        while ranked and (free := limit - len(placed)) > 0:
            batch, ranked = ranked[:free], ranked[free:]
            following = await self._read_ahead(caller, [node for node in batch if node.label == "Turn"], as_of)
            for node in batch:
                exchange = exchange_of(node, following[node.id]) if following.get(node.id) else Exchange(node)
                # Between people, a question often carries news of its own, so a search keeps its rank.
                if exchange.is_unanswered and (unasked or is_from_user(node)):
                    unanswered.append(exchange)
                else:
                    placed = add_exchange(placed, exchange, keeps_people_apart=not unasked)
        spare = [] if unasked else [each for each in unanswered if not any(map(each.overlaps, placed))]
        if not any(each.node.id in keyword_matches for each in placed):
            return sorted([*placed, *spare], key=lambda each: each.node.id not in keyword_matches)[:limit]
        return [*placed, *spare][:limit]

    async def hits(self, caller: Caller, exchanges: Sequence[Exchange], scores: Mapping[str, float]) -> list[Hit]:
        """Return a hit for each exchange, marked as stale if the code that it cites has changed."""
        now = datetime.now(UTC)
        hits = [exchange_hit(each, scores[each.node.id], now) for each in exchanges]
        for at, each in enumerate(exchanges):
            if hits[at].kind == "commit":
                hits[at] = await commit_hit(self.store, caller, each.node, scores[each.node.id], now)
        if not any(each.node.props.get("cites") for each in exchanges):
            return hits
        code = await self.code.view(caller)
        changes = ["; ".join(changed_sources(code, each.node.props)) for each in exchanges]
        return [hit.replace(stale=changed or None) for hit, changed in zip(hits, changes, strict=True)]

    async def _read_ahead(self, caller: Caller, windows: Sequence[Node], as_of: str | None) -> dict[str, list[Node]]:
        """Read, for each window (a chunk of a turn), its turn and as many later ones as its exchange can include."""
        following: dict[str, list[Node]] = {window.id: [] for window in windows}
        unread = {window.id: turn_id(window) for window in windows}
        latest = epoch_seconds(as_of, math.inf)
        for count in _READ_AHEAD:
            if not unread:
                break
            # The index knows the order of turns, which spares a call to the store for each step.
            chains = _chains(await self.indexes.current(caller.project), unread, count + 1)
            nodes = await self.store.get(list({turn for chain in chains.values() for turn in chain[:count]}))
            unread = {}
            for window, chain in chains.items():
                for turn in map(nodes.get, chain[:count]):
                    if turn is None or not is_searchable(turn) or not is_visible(turn, caller):
                        break
                    if epoch_seconds(turn.props.get("time"), 0) > latest:
                        break
                    following[window].append(turn)
                else:
                    if len(chain) > count and not is_complete(following[window]):
                        unread[window] = chain[count]
        return following


def _chains(index: IndexContents, starts: Mapping[str, str], length: int) -> dict[str, list[str]]:
    """Follow NEXT edges from each starting turn, for a chain of up to `length` ids."""
    chains = {window: [turn] for window, turn in starts.items()}
    current = {window: row for window, turn in starts.items() if (row := index.rows.find(turn)) is not None}
    for _ in range(length - 1):
        if not current:
            break
        ends = index.adjacency.edges(np.array(list(current.values()))).of_type(EdgeType.NEXT).sole_targets(len(current))
        current = {window: row for window, row in zip(current, ends.tolist(), strict=True) if row >= 0}
        for window, row in current.items():
            chains[window].append(index.rows.ids[row])
    return chains
