from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.search import (
    MEMORY_RECALL,
    MEMORY_RECENT_RECALLS,
    MEMORY_SEARCH,
    RECALLED,
    TOKENS_PER_HIT,
    Hit,
    Hits,
    MemoryRecall,
    MemorySearch,
    Recall,
    Recalled,
    Recalls,
    RecentRecalls,
)
from teamgraph_memory.code.citations import changed_sources
from teamgraph_memory.context import Memory
from teamgraph_memory.index.documents import is_searchable
from teamgraph_memory.search.budget import CHARS_PER_TOKEN, fit
from teamgraph_memory.search.engine import Found, search
from teamgraph_memory.search.hits import explained, hit
from teamgraph_memory.search.query import Query
from teamgraph_memory.search.relevance import is_relevant, is_small_talk
from teamgraph_memory.search.scope import Scope
from teamgraph_memory.visibility import is_visible
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()

# The hook has under a second in all, and keywords alone are better than nothing.
_RECALL_EMBED_WAIT_S = 0.4
_RECALL_SUMMARY_CHARS = 3000


@routes.handle(MEMORY_SEARCH)
async def memory_search(memory: Memory, call: Call, request: MemorySearch) -> Hits:
    scope = replace(
        Scope.of(call.caller),
        lanes=call.caller.lanes_to_read(request.lanes),
        laneless=not request.lanes,
        **request.model_dump(include={"kinds", "path", "tags", "since", "until", "as_of"}),
    )
    with memory.pace.searching():
        findings = await search(memory, request.query, scope, request.limit, without=request.without)
    hits = await _labelled(memory, call.caller, findings.found)
    if request.explain:
        hits = [explained(shown, found.rank) for shown, found in zip(hits, findings.found, strict=True)]
    budget_chars = (request.budget or request.limit * TOKENS_PER_HIT) * CHARS_PER_TOKEN
    fitted = fit(hits, budget_chars, Query.parse(request.query).terms)
    return Hits(hits=fitted, omitted=len(hits) - len(fitted) or None, notices=list(findings.notices) or None)


@routes.handle(MEMORY_RECALL)
async def memory_recall(memory: Memory, call: Call, request: MemoryRecall) -> Hits:
    query = Query.parse(request.prompt)
    if is_small_talk(query):
        return Hits(hits=[])
    scope = replace(Scope.of(call.caller), not_session=request.session)
    with memory.pace.searching():
        findings = await search(memory, request.prompt, scope, 3 * request.limit, embed_wait_s=_RECALL_EMBED_WAIT_S)
    # What the session already has keeps its place, or each repeat of a question would dredge up worse hits.
    relevant = [found for found in findings.found if is_relevant(found, query)][: request.limit]
    new = [found for found in relevant if found.node.id not in request.exclude]
    hits = fit(await _labelled(memory, call.caller, new), request.budget, query.terms)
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


async def _labelled(memory: Memory, caller: Caller, found: Sequence[Found]) -> list[Hit]:
    now = datetime.now(UTC)
    hits = [hit(each.node, each.rank.score, now) for each in found]
    if not any(each.node.props.get("cites") for each in found):
        return hits
    code = await memory.code.view(caller)
    changes = ["; ".join(changed_sources(code, each.node.props)) for each in found]
    return [shown.replace(stale=changed or None) for shown, changed in zip(hits, changes, strict=True)]
