"""Shows agents the rules that bear on their work, and holds changes against them."""

import asyncio
from functools import partial

from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import enforcement
from teamgraph_contracts.operations import knowledge_guarding as guarding
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.enforcement import (
    asking,
    briefing,
    gate,
    selection,
)
from teamgraph_memory.knowledge.handlers.lookups import all_projects, knowledge_here, project_of
from teamgraph_memory.knowledge.model.scope import Origin
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()


@routes.handle(enforcement.KNOWLEDGE_BRIEFING)
async def brief_at_start(
    memory: Memory, call: Call, request: enforcement.KnowledgeBriefingRequest
) -> enforcement.KnowledgeBriefing:
    knowledge, project = await knowledge_here(memory, call), await project_of(memory, call)
    return await briefing.at_start(knowledge, project, memory.code, call.caller, request)


@routes.handle(enforcement.KNOWLEDGE_AT_PATHS)
async def brief_at_paths(memory: Memory, call: Call, request: enforcement.AtPaths) -> enforcement.KnowledgeBriefing:
    knowledge, project = await knowledge_here(memory, call), await project_of(memory, call)
    return await briefing.at_paths(knowledge, project, memory.code, call.caller, request)


@routes.handle(guarding.KNOWLEDGE_GUARD)
async def guard(memory: Memory, call: Call, request: guarding.Guard) -> guarding.GuardReport:
    origin = Origin(await project_of(memory, call), await all_projects(memory) if request.products else [])
    return await selection.guard(await knowledge_here(memory, call), origin, memory.search, request)


@routes.handle(guarding.KNOWLEDGE_REVIEW)
async def review(memory: Memory, call: Call, request: guarding.Review) -> guarding.ReviewReport:
    origin = Origin(await project_of(memory, call), await all_projects(memory) if request.products else [])
    return await selection.review(await knowledge_here(memory, call), origin, memory.search, request)


@routes.handle(enforcement.KNOWLEDGE_ENFORCED)
async def list_enforced(memory: Memory, call: Call, request: NoArguments) -> enforcement.EnforcedRules:
    project = await project_of(memory, call)
    return enforcement.EnforcedRules(
        rules=gate.enforced_rules(await memory.knowledge.read(), project),
        commands=project.policy.commands,
        command_timeout_s=project.policy.project.command_timeout_s,
    )


@routes.handle(enforcement.KNOWLEDGE_CHECK)
async def check_edit(memory: Memory, call: Call, request: enforcement.Check) -> enforcement.Checked:
    knowledge, project = await memory.knowledge.read(), await project_of(memory, call)
    check = partial(gate.check_edit, knowledge, project, call.caller.branch, request)
    # Each shell command of each agent comes here, and must not queue for a thread behind a large change.
    return check() if gate.has_only_commands(request) else await asyncio.to_thread(check)


@routes.handle(enforcement.KNOWLEDGE_GATE)
async def check_merge(memory: Memory, call: Call, request: enforcement.Gate) -> enforcement.Gated:
    knowledge, project = await memory.knowledge.read(), await project_of(memory, call)
    request = request.replace(branch=request.branch or call.caller.branch)
    check = await asyncio.to_thread(gate.MergeCheck, knowledge, project, request)
    answers = asking.Answers([], [])
    if not request.draft:
        answers = await asking.ask_model(
            memory.runtime.bus, project.id, check.rules, check.change, branch=request.branch, unread=request.unread
        )
    verdict = await asyncio.to_thread(check.decide, answers.breaches, answers.asked)
    if request.draft or not (verdict.findings or verdict.addressed):
        return verdict
    return await memory.knowledge.write(call, lambda uow: check.record(uow, verdict))
