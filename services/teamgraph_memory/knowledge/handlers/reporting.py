"""Answers questions about the stored knowledge."""

import asyncio

from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import knowledge as api
from teamgraph_contracts.operations import knowledge_guarding as guarding
from teamgraph_contracts.operations import knowledge_reports as reports
from teamgraph_contracts.operations import rules
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.handlers.lookups import all_projects, knowledge_here, project_of
from teamgraph_memory.knowledge.model.citations import stale_citations
from teamgraph_memory.knowledge.reports import health, lint, products, query, violations
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()


@routes.handle(api.KNOWLEDGE_QUERY)
async def search_knowledge(memory: Memory, call: Call, request: api.KnowledgeQuery) -> api.Results:
    knowledge, projects = await memory.knowledge.read(), await all_projects(memory) if request.product else []
    return await query.query(knowledge, projects, memory.search, memory.code, call.caller, request)


@routes.handle(guarding.KNOWLEDGE_VIOLATIONS)
async def record_or_find(memory: Memory, call: Call, request: guarding.ViolationsCall) -> guarding.ViolationsReply:
    project = await project_of(memory, call)
    if request.action == "record":
        return await memory.knowledge.write(call, lambda uow: violations.record(uow, project, request))
    return violations.find(await memory.knowledge.read(), project, request)


@routes.handle(guarding.KNOWLEDGE_TRACE)
async def trace_rule(memory: Memory, call: Call, request: guarding.Trace) -> guarding.TraceReport:
    knowledge = await knowledge_here(memory, call)
    return violations.trace(knowledge, knowledge.resolve(call.caller.project, request.rule_id))


@routes.handle(rules.VIOLATION_HISTORY)
async def violation_history(memory: Memory, call: Call, request: rules.ViolationHistory) -> rules.Timeline:
    project = await project_of(memory, call) if call.caller.project and not request.everywhere else None
    return violations.timeline(await memory.knowledge.read(), project, request.days)


@routes.handle(rules.RULE_LIST)
async def list_rules(memory: Memory, call: Call, request: rules.RuleList) -> rules.Rules:
    project = await project_of(memory, call) if call.caller.project and not request.everywhere else None
    return health.list_rules((await memory.knowledge.read()).seen_from(project.id if project else ""), project, request)


@routes.handle(reports.KNOWLEDGE_HEALTH)
async def report_health(memory: Memory, call: Call, request: reports.HealthCall) -> reports.Health:
    return await health.health(memory.knowledge, await project_of(memory, call), request)


@routes.handle(reports.KNOWLEDGE_IMPACT)
async def report_impact(memory: Memory, call: Call, request: reports.Impact) -> reports.ImpactReport:
    return await products.impact(memory.knowledge, await all_projects(memory), memory.search, request)


@routes.handle(rules.PRODUCT_MAP)
async def map_products(memory: Memory, call: Call, request: NoArguments) -> rules.ProductMap:
    return await products.product_map(memory.knowledge, await all_projects(memory))


@routes.handle(reports.KNOWLEDGE_LINT)
async def lint_knowledge(memory: Memory, call: Call, request: reports.Lint) -> reports.LintReport:
    knowledge, projects = await memory.knowledge.read(), await all_projects(memory)
    stale = await stale_citations(memory.code, call.caller, knowledge.active_entries())
    report = await asyncio.to_thread(lint.lint, knowledge, projects, stale)
    if request.fix:
        return await memory.knowledge.write(call, lambda uow: report.replace(fixed=lint.mark_stale(uow)))
    return report
