"""The operations behind the hooks at a session's start, at a prompt and after a tool."""

import asyncio

from teamgraph_contracts.operations.hooks import (
    HOOK_AFTER_TOOL,
    HOOK_PROMPT,
    HOOK_START,
    AfterToolRequest,
    BriefingRequest,
    HookBriefing,
    PromptRequest,
)
from teamgraph_memory.briefing.composition import Parts, compose
from teamgraph_memory.briefing.sources import Sources, valid_paths
from teamgraph_memory.context import Memory
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()


@routes.handle(HOOK_START)
async def start(memory: Memory, call: Call, request: BriefingRequest) -> HookBriefing:
    sources, paths = Sources(memory.runtime.bus, call.caller, request), valid_paths(request.owed_paths)
    team, knowledge, rules, recap = await asyncio.gather(
        sources.team(), sources.knowledge(), sources.rules(paths), sources.recap(memory.runtime, memory.store)
    )
    parts = Parts(team=team, knowledge=knowledge, rules=rules, rule_paths=paths, recap=recap)
    return compose(request, parts).replace(failure=sources.failure)


@routes.handle(HOOK_PROMPT)
async def prompt(memory: Memory, call: Call, request: PromptRequest) -> HookBriefing:
    if not request.prompt:
        return await start(memory, call, request)
    sources, paths = Sources(memory.runtime.bus, call.caller, request), valid_paths(request.owed_paths)
    team, hits, knowledge, rules, tracked_commit, recap = await asyncio.gather(
        sources.team(),
        sources.prompt_hits(request.prompt),
        sources.knowledge(),
        sources.rules(paths),
        sources.tracked_commit(),
        sources.recap(memory.runtime, memory.store, request.prompt),
    )
    hits = [hit for hit in hits if hit.path != request.instructions_file]
    parts = Parts(team=team, knowledge=knowledge, rules=rules, rule_paths=paths, hits=hits, recap=recap)
    return compose(request, parts).replace(uses_index=True, tracked_commit=tracked_commit, failure=sources.failure)


@routes.handle(HOOK_AFTER_TOOL)
async def after_tool(memory: Memory, call: Call, request: AfterToolRequest) -> HookBriefing:
    """Bring the rules of all of the files, and what memory holds about the first."""
    if not (used := valid_paths(request.paths)):
        return await start(memory, call, request)
    sources, paths = Sources(memory.runtime.bus, call.caller, request), valid_paths([*used, *request.owed_paths])
    team, knowledge, rules, hits, related, recap = await asyncio.gather(
        sources.team(),
        sources.knowledge(),
        sources.rules(paths),
        sources.file_hits(used[0]),
        sources.related_code(memory.store, memory.code, memory.history, used[0]),
        sources.recap(memory.runtime, memory.store),
    )
    parts = Parts(
        team=team,
        knowledge=knowledge,
        rules=rules,
        rule_paths=paths,
        hits=hits,
        related_code=related,
        recalled_path=used[0],
        recap=recap,
    )
    return compose(request, parts).replace(uses_index=True, failure=sources.failure)
