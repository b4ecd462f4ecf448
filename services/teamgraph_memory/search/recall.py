"""Recall: the relevant entries for a prompt, with files as pointers and the rest as short quotations."""

from collections import defaultdict, deque
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.search import RECALLED, Hit, Hits, MemoryRecall, Recalled
from teamgraph_memory.index.documents import FILE_KINDS
from teamgraph_memory.index.throttle import Throttle
from teamgraph_memory.search.engine import Found, SearchEngine
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.presenter import Presenter
from teamgraph_memory.search.results.budget import fit
from teamgraph_memory.search.results.pointers import definitions_in, pointer
from teamgraph_memory.search.scope import Scope
from teamgraph_memory.store.port import GraphStore
from teamgraph_runtime.bus import Bus

# The hook has under a second in all, and keywords alone are better than nothing.
_EMBED_WAIT_S = 0.4
_MAX_QUOTED = 2
_QUOTED_CHARS = 640
"""For all the excerpts of one recall."""
_TEXT_SHARE, _TEXT_SHARE_WITH_POINTERS = 0.5, 0.3
"""How much of the budget notes, turns and knowledge may take."""
_MIN_TEXT_CHARS = 1200
_HISTORY_LENGTH = 200


class Recaller:
    def __init__(self, engine: SearchEngine, presenter: Presenter, throttle: Throttle, bus: Bus) -> None:
        self._engine = engine
        self._presenter = presenter
        self._throttle = throttle
        self._bus = bus
        self.history: dict[str, deque[Recalled]] = defaultdict(lambda: deque(maxlen=_HISTORY_LENGTH))
        """Each project's latest recalls, newest first. Every replica keeps them, in memory only."""

    async def for_prompt(self, caller: Caller, request: MemoryRecall) -> Hits:
        """Return the relevant hits in order of rank, within the request's limit and budget, and announce them."""
        scope = replace(Scope.of(caller), not_session=request.session)
        with self._throttle.searching():
            result = await self._engine.search(
                request.prompt, scope, request.limit, embed_wait_s=_EMBED_WAIT_S, only_relevant=True, overfetch=True
            )
        hits = await self._present(caller, request, {each.node.id: each for each in result.found})
        if hits:
            now, scores = datetime.now(UTC).isoformat(timespec="seconds"), {hit.id: hit.score for hit in hits}
            recalled = Recalled(project=caller.project, agent=caller.name, time=now, scores=scores)
            await self._bus.publish(RECALLED, recalled)
        return Hits(hits=hits, notices=list(result.notices) or None)

    async def _present(self, caller: Caller, request: MemoryRecall, found: Mapping[str, Found]) -> list[Hit]:
        store, terms = self._engine.store, Query.parse(request.prompt).terms
        nodes = [each.node for each in found.values()]
        placed = await self._presenter.exchanges(caller, nodes, request.limit, unasked=True)
        # What the session already has still counts towards the limit, or each repeat would return worse hits.
        new = [exchange for exchange in placed if exchange.node.id not in request.exclude]
        hits = await self._presenter.hits(caller, new, {node_id: each.rank.score for node_id, each in found.items()})
        pointers = await _pointers(store, [(hit, found[hit.id]) for hit in hits if hit.kind in FILE_KINDS], terms)
        share = _TEXT_SHARE_WITH_POINTERS if pointers else _TEXT_SHARE
        text_budget = min(request.budget, max(int(share * request.budget), _MIN_TEXT_CHARS))
        texts = fit([hit for hit in hits if hit.kind not in FILE_KINDS], text_budget, terms)
        shown = {hit.id: hit for hit in (*pointers, *texts)}
        fitted = fit([shown[hit.id] for hit in hits if hit.id in shown], request.budget, terms)
        return await _with_blobs(store, fitted, found)


async def _with_blobs(store: GraphStore, hits: Sequence[Hit], found: Mapping[str, Found]) -> list[Hit]:
    """Add to each pointer the version of its file. One whose chunk was indexed again meanwhile is left out."""
    chunks = {hit.id: found[hit.id].node for hit in hits if hit.kind in FILE_KINDS}
    files = {id: chunk.props.get("parent", "") for id, chunk in chunks.items()}
    stored = await store.get([*chunks, *files.values()]) if chunks else {}
    current = {id for id, chunk in chunks.items() if id in stored and stored[id].version == chunk.version}
    blobs = {id: stored[file].props.get("hash") for id, file in files.items() if file in stored}
    return [hit.replace(blob=blobs.get(hit.id)) for hit in hits if hit.id in current or hit.id not in chunks]


async def _pointers(store: GraphStore, chunks: Sequence[tuple[Hit, Found]], query_terms: Collection[int]) -> list[Hit]:
    definitions = await definitions_in(store, [found for _, found in chunks])

    def narrowed(chunk: Hit, found: Found, quote_chars: int = 0) -> Hit:
        own = definitions.get(chunk.id, ())
        return pointer(chunk, own, query_terms, named=found.rank.symbol, quote_chars=quote_chars)

    # The chunks of one long definition all lead to the same place.
    distinct: dict[tuple[str | None, int | None], tuple[Hit, Hit, Found]] = {}
    for chunk, found in chunks:
        place = narrowed(chunk, found)
        distinct.setdefault((place.path, place.start_line), (place, chunk, found))
    quoted = [place.id for place, _, found in distinct.values() if found.rank.is_certain and place.text][:_MAX_QUOTED]
    with_lines = {place.path for place, _, _ in distinct.values() if place.text}
    return [
        narrowed(chunk, found, _QUOTED_CHARS // len(quoted)) if place.id in quoted else place
        for place, chunk, found in distinct.values()
        if place.text or place.path not in with_lines
    ]
