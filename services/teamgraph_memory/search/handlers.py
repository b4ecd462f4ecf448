from dataclasses import replace
from datetime import UTC, datetime

from teamgraph_contracts.operations import search as api
from teamgraph_memory.context import Memory
from teamgraph_memory.index.documents import is_searchable
from teamgraph_memory.persistence.visibility import get_visible
from teamgraph_memory.search.parsing.history import asks_about_history
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.results.budget import CHARS_PER_TOKEN, fit
from teamgraph_memory.search.results.exchanges import Exchange
from teamgraph_memory.search.results.hits import hit
from teamgraph_memory.search.scope import Scope
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()

_RECALL_SUMMARY_CHARS = 3000


@routes.handle(api.MEMORY_SEARCH)
async def memory_search(memory: Memory, call: Call, request: api.MemorySearch) -> api.Hits:
    scope = replace(
        Scope.of(call.caller),
        lanes=call.caller.lanes_to_read(request.lanes),
        laneless=not request.lanes,
        **request.model_dump(include={"kinds", "path", "tags", "since", "until", "as_of"}),
    )
    limit = request.limit
    with memory.throttle.searching():
        result = await memory.search.search(request.query, scope, limit, without=request.without, overfetch=True)
    nodes, ranks = [found.node for found in result.found], {found.node.id: found.rank for found in result.found}
    if request.query.strip():
        by_keyword = {node_id for node_id, rank in ranks.items() if rank.coverage}
        placed = await memory.presenter.exchanges(
            call.caller, nodes, limit, unasked=False, as_of=request.as_of, keyword_matches=by_keyword
        )
    else:
        placed = [Exchange(node) for node in nodes[:limit]]  # A listing shows each turn by itself.
    hits = await memory.presenter.hits(call.caller, placed, {node_id: rank.score for node_id, rank in ranks.items()})
    if request.explain:
        hits = [each.replace(signals={s: round(x, 2) for s, x in ranks[each.id].signals.items()}) for each in hits]
    budget_chars = (request.budget or limit * api.TOKENS_PER_HIT) * CHARS_PER_TOKEN
    query, notices = Query.parse(request.query), list(result.notices)
    fitted = fit(hits, budget_chars, query.terms)
    if "commit" in scope.kinds or asks_about_history(query):
        notices += (await memory.history.of(call.caller.project)).pending_notices()
    return api.Hits(hits=fitted, omitted=len(hits) - len(fitted) or None, notices=notices or None)


@routes.handle(api.MEMORY_RECALL)
async def memory_recall(memory: Memory, call: Call, request: api.MemoryRecall) -> api.Hits:
    return await memory.recall.for_prompt(call.caller, request)


@routes.on(api.RECALLED)
async def record_recall(memory: Memory, event: api.Recalled) -> None:
    memory.recall.history[event.project].appendleft(event)


@routes.handle(api.MEMORY_RECENT_RECALLS)
async def recent_recalls(memory: Memory, call: Call, request: api.RecentRecalls) -> api.Recalls:
    history = memory.recall.history[call.caller.project]
    recent = [recalled for recalled in history if request.agent in (None, recalled.agent)][: request.limit]
    nodes = await get_visible(memory.store, call.caller, [node_id for each in recent for node_id in each.scores])
    readable = {node.id for node in nodes.values() if is_searchable(node)}
    now = datetime.now(UTC)
    recalls = []
    for recalled in recent:
        hits = [hit(nodes[node_id], score, now) for node_id, score in recalled.scores.items() if node_id in readable]
        recalls.append(api.Recall(agent=recalled.agent, time=recalled.time, hits=fit(hits, _RECALL_SUMMARY_CHARS, ())))
    return api.Recalls(recalls=recalls)
