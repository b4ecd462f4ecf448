"""Lets a person add, change, waive and retire rules, directly or through `teamgraph.toml`."""

import asyncio
from dataclasses import replace

from teamgraph_checks.policy import validate_rules
from teamgraph_contracts.operations import rules
from teamgraph_contracts.operations.projects import RULES_SYNC, RulesSync, RulesSynced
from teamgraph_contracts.redacting import redacted
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.enforcement import (
    administration,
    declarations,
)
from teamgraph_memory.knowledge.handlers.lookups import origin_of, project_of
from teamgraph_memory.knowledge.handlers.trials import try_questions, with_preview
from teamgraph_memory.knowledge.model.records import CHECK_FIELDS, Rule
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()


@routes.handle(RULES_SYNC)
async def sync_rules(memory: Memory, call: Call, request: RulesSync) -> RulesSynced:
    await asyncio.to_thread(validate_rules, request.policy)
    origin, policy = await origin_of(memory, call.caller.project), redacted(request).policy
    earlier = origin.project.policy.rules
    changed = {f"rules.{name}": rule for name, rule in policy.rules.items() if rule != earlier.get(name)}
    untried = await try_questions(memory, call, changed)
    origin = replace(origin, project=origin.project.replace(policy=policy))
    as_person = replace(call, caller=call.caller.replace(name=request.person))
    return await memory.knowledge.write(
        as_person, lambda uow: RulesSynced(notices=[*declarations.sync(uow, origin), *untried])
    )


@routes.handle(rules.RULE_ADD)
async def add_rule(memory: Memory, call: Call, request: rules.RuleAdd) -> rules.Changed:
    untried = await try_questions(memory, call, {"": redacted(request)})
    origin, code = await origin_of(memory, call.caller.project), await memory.code.view(call.caller)
    reply = await memory.knowledge.write(call, lambda uow: administration.add(uow, origin, code, request))
    return await with_preview(memory, call, reply, untried)


@routes.handle(rules.RULE_EDIT)
async def edit_rule(memory: Memory, call: Call, request: rules.RuleEdit) -> rules.Changed:
    # Outside a repository, a `run` check names a command of the one where the rule was recorded.
    entry = (await memory.knowledge.read()).records.get(request.id)
    project_id = call.caller.project or (entry.project if entry else "")
    project = await memory.runtime.directory.projects.get(project_id) if project_id else None
    untried = []
    if isinstance(entry, Rule) and request.checks:
        untried = await try_questions(memory, call, {"": entry.replace(checks=redacted(request).checks)})
    reply = await memory.knowledge.write(call, lambda uow: administration.edit(uow, request, project))
    edits_check = request.gate or any(getattr(request, name) is not None for name in CHECK_FIELDS)
    return await with_preview(memory, call, reply, untried) if edits_check else reply


@routes.handle(rules.RULE_RETIRE)
async def retire_rule(memory: Memory, call: Call, request: rules.RuleAction) -> rules.Changed:
    return await memory.knowledge.write(call, lambda uow: administration.retire(uow, request))


@routes.handle(rules.RULE_DEESCALATE)
async def deescalate_rule(memory: Memory, call: Call, request: rules.DeEscalate) -> rules.Changed:
    return await memory.knowledge.write(call, lambda uow: administration.deescalate(uow, request))


@routes.handle(rules.RULE_WAIVE)
async def waive_rule(memory: Memory, call: Call, request: rules.Waive) -> rules.Changed:
    project = await project_of(memory, call)
    return await memory.knowledge.write(call, lambda uow: administration.waive(uow, project, request))


@routes.handle(rules.VIOLATION_RESOLVE)
async def resolve_violation(memory: Memory, call: Call, request: rules.RuleAction) -> rules.Changed:
    return await memory.knowledge.write(call, lambda uow: administration.resolve(uow, request))
