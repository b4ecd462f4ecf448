"""Records decisions, constraints, rules and feedback."""

from teamgraph_contracts.operations import enforcement, knowledge_import
from teamgraph_contracts.operations import knowledge as api
from teamgraph_contracts.redacting import redacted
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.capture import (
    decisions,
    feedback,
    importing,
)
from teamgraph_memory.knowledge.handlers.lookups import origin_of
from teamgraph_memory.knowledge.handlers.trials import previews_of, try_questions
from teamgraph_memory.knowledge.model.records import CHECK_FIELDS
from teamgraph_memory.knowledge.model.similarity import rule_cosines
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()


@routes.handle(api.KNOWLEDGE_DECIDE)
async def record_decision(memory: Memory, call: Call, request: api.Decide) -> api.Stored:
    origin, code = await origin_of(memory, call.caller.project), await memory.code.view(call.caller)
    return await memory.knowledge.write(call, lambda uow: decisions.record_decision(uow, origin, code, request))


@routes.handle(api.KNOWLEDGE_CONSTRAINT)
async def record_constraint(memory: Memory, call: Call, request: api.Constrain) -> api.Stored:
    origin, code = await origin_of(memory, call.caller.project), await memory.code.view(call.caller)
    return await memory.knowledge.write(call, lambda uow: decisions.record_constraint(uow, origin, code, request))


@routes.handle(enforcement.KNOWLEDGE_VERDICT)
async def record_verdict(memory: Memory, call: Call, request: enforcement.Verdict) -> api.Stored:
    origin, code = await origin_of(memory, call.caller.project), await memory.code.view(call.caller)
    return await memory.knowledge.write(call, lambda uow: decisions.record_verdict(uow, origin, code, request))


@routes.handle(api.KNOWLEDGE_RULE)
async def record_business_rule(memory: Memory, call: Call, request: api.BusinessRule) -> api.Stored:
    origin, code = await origin_of(memory, call.caller.project), await memory.code.view(call.caller)
    return await memory.knowledge.write(call, lambda uow: feedback.record_business_rule(uow, origin, code, request))


@routes.handle(api.KNOWLEDGE_INGEST)
async def record_feedback(memory: Memory, call: Call, request: api.Ingest) -> api.Ingested:
    stated = redacted(request).rules
    untried = await try_questions(memory, call, {f"rules.{index}": rule for index, rule in enumerate(stated)})
    origin, code = await origin_of(memory, call.caller.project), await memory.code.view(call.caller)
    cosines = {
        rule.title: await rule_cosines(memory.search, rule.title, feedback.NEAREST_RULES)
        for rule in stated
        if rule.title
    }
    reply = await memory.knowledge.write(
        call, lambda uow: feedback.record_feedback(uow, origin, code, request, cosines)
    )
    if any(map(_gives_check, request.rules)):
        reply = reply.replace(previews=await previews_of(memory, call, reply.rule_ids) or None)
    return reply.replace(notices=[*(reply.notices or ()), *untried] or None)


@routes.handle(api.KNOWLEDGE_RELATE)
async def relate_products(memory: Memory, call: Call, request: api.Relate) -> api.Related:
    stored = await memory.knowledge.product_edges(await memory.knowledge.read())
    return await memory.knowledge.write(call, lambda uow: decisions.relate_products(uow, request, stored))


@routes.handle(knowledge_import.KNOWLEDGE_IMPORT)
async def import_records(memory: Memory, call: Call, request: knowledge_import.Import) -> knowledge_import.Imported:
    stored = await memory.knowledge.product_edges(await memory.knowledge.read())
    return await memory.knowledge.write(call, lambda uow: importing.import_records(uow, request, stored))


def _gives_check(rule: api.GivenRule) -> bool:
    return any(getattr(rule, name) for name in CHECK_FIELDS)
