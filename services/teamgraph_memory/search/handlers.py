from dataclasses import replace
from datetime import UTC, datetime

from teamgraph_contracts.operations.search import (
    MEMORY_RECALL,
    MEMORY_RECENT_RECALLS,
    MEMORY_SEARCH,
    RECALLED,
    TOKENS_PER_HIT,
    Hits,
    MemoryRecall,
    MemorySearch,
    Recall,
    Recalled,
    Recalls,
    RecentRecalls,
)
from teamgraph_memory.context import Memory
from teamgraph_memory.index.documents import is_searchable
from teamgraph_memory.persistence.visibility import is_visible
from teamgraph_memory.search.budget import CHARS_PER_TOKEN, fit
from teamgraph_memory.search.engine import search
from teamgraph_memory.search.exchanges import Exchange, exchanges
from teamgraph_memory.search.hits import explained, hit, labelled
from teamgraph_memory.search.query import Query
from teamgraph_memory.search.recalling import present
from teamgraph_memory.search.scope import Scope
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()

# The hook has under a second in all, and keywords alone are better than nothing.
_RECALL_EMBED_WAIT_S = 0.4
_RECALL_SUMMARY_CHARS = 3000
_SPARE_HITS = 20


@routes.handle(MEMORY_SEARCH)
async def memory_search(memory: Memory, call: Call, request: MemorySearch) -> Hits:
    scope = replace(
        Scope.of(call.caller),
        lanes=call.caller.lanes_to_read(request.lanes),
        laneless=not request.lanes,
        **request.model_dump(include={"kinds", "path", "tags", "since", "until", "as_of"}),
    )
    with memory.throttle.searching():
        findings = await search(memory, request.query, scope, request.limit, without=request.without, spare=_SPARE_HITS)
    nodes = [found.node for found in findings.found]
    if request.query.strip():
        worded = {found.node.id for found in findings.found if found.rank.coverage}
        placed = await exchanges(
            memory, call.caller, nodes, request.limit, unasked=False, as_of=request.as_of, with_query_words=worded
        )
    else:
        placed = [Exchange(node) for node in nodes[: request.limit]]  # A listing shows each turn by itself.
    ranks = {found.node.id: found.rank for found in findings.found}
    hits = await labelled(memory, call.caller, placed, {node_id: rank.score for node_id, rank in ranks.items()})
    if request.explain:
        hits = [explained(shown, ranks[shown.id]) for shown in hits]
    budget_chars = (request.budget or request.limit * TOKENS_PER_HIT) * CHARS_PER_TOKEN
    fitted = fit(hits, budget_chars, Query.parse(request.query).terms)
    return Hits(hits=fitted, omitted=len(hits) - len(fitted) or None, notices=list(findings.notices) or None)


@routes.handle(MEMORY_RECALL)
async def memory_recall(memory: Memory, call: Call, request: MemoryRecall) -> Hits:
    query = Query.parse(request.prompt)
    scope = replace(Scope.of(call.caller), not_session=request.session)
    with memory.throttle.searching():
        findings = await search(
            memory,
            request.prompt,
            scope,
            request.limit,
            spare=_SPARE_HITS,
            embed_wait_s=_RECALL_EMBED_WAIT_S,
            only_relevant=True,
        )
    hits = await present(memory, call.caller, request, findings.found, query.terms)
    if hits:
        scores = {shown.id: shown.score for shown in hits}
        now = datetime.now(UTC).isoformat(timespec="seconds")
        recalled = Recalled(project=call.caller.project, agent=call.caller.name, time=now, scores=scores)
        await memory.runtime.bus.announce(RECALLED, recalled)
    return Hits(hits=hits, notices=list(findings.notices) or None)


@routes.on(RECALLED)
async def keep_recall(memory: Memory, fact: Recalled) -> None:
    memory.recalls.add(fact)


@routes.handle(MEMORY_RECENT_RECALLS)
async def recent_recalls(memory: Memory, call: Call, request: RecentRecalls) -> Recalls:
    recent = memory.recalls.newest_first(call.caller.project, request.agent)[: request.limit]
    nodes = await memory.store.get([node_id for recalled in recent for node_id in recalled.scores])
    readable = {node.id for node in nodes.values() if is_searchable(node) and is_visible(node, call.caller)}
    now = datetime.now(UTC)
    recalls = []
    for recalled in recent:
        hits = [hit(nodes[node_id], score, now) for node_id, score in recalled.scores.items() if node_id in readable]
        recalls.append(Recall(agent=recalled.agent, time=recalled.time, hits=fit(hits, _RECALL_SUMMARY_CHARS, ())))
    return Recalls(recalls=recalls)
