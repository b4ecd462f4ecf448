"""Asking an expert, and asking about one."""

import asyncio
import time

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import Empty, NoArguments
from teamgraph_contracts.operations.backup import PROJECT_FORGOTTEN, ProjectForgotten
from teamgraph_contracts.operations.experts import (
    DESKS_CHANGED,
    EXPERT_ANSWER,
    EXPERT_CLEAR,
    LIST_EXPERTS,
    QUERY_EXPERT,
    SESSION_INFO,
    Answer,
    AnswerWait,
    Cleared,
    Domain,
    ExpertList,
    ExpertSummary,
    QueryExpert,
    SessionInfo,
)
from teamgraph_contracts.operations.investigations import INVESTIGATION_CLEAR, INVESTIGATION_TOTALS
from teamgraph_contracts.operations.status import Report
from teamgraph_core.errors import error_from_wire
from teamgraph_experts.context import Experts
from teamgraph_experts.files.view import digest
from teamgraph_experts.investigation.inquiry import HOW_TO_DECLARE, Inquiry, expert_of
from teamgraph_experts.investigation.passages import best_passages
from teamgraph_experts.questions.desks import Desk, Ticket, desk_key, unknown_question
from teamgraph_experts.questions.worker import work
from teamgraph_experts.settings import NO_MODEL
from teamgraph_runtime.routes import Call, Routes
from teamgraph_runtime.sources import delete_mirrors

routes = Routes[Experts]()
routes.background(work)


@routes.handle(QUERY_EXPERT)
async def query_expert(experts: Experts, call: Call, request: QueryExpert) -> Answer:
    caller = call.caller
    id = "q-" + digest(f"{caller.project} {caller.name} {call.key}")
    inquiry = await Inquiry.open(experts, id, caller, request.domain, request.question)
    if inquiry.model == NO_MODEL:
        return await best_passages(inquiry)
    until = time.time() + request.timeout_s
    ticket = Ticket(id=id, caller=caller, domain=request.domain, question=request.question, awaited_until=until)
    return _reply(await experts.desks.wait(await experts.desks.submit(ticket), request.timeout_s))


@routes.handle(EXPERT_ANSWER)
async def expert_answer(experts: Experts, call: Call, request: AnswerWait) -> Answer:
    ticket = await experts.desks.tickets.get(request.id)
    if ticket is None or (ticket.caller.project, ticket.caller.name) != (call.caller.project, call.caller.name):
        raise unknown_question(request.id)
    return _reply(await experts.desks.wait(request.id, request.timeout_s))


@routes.handle(LIST_EXPERTS)
async def list_experts(experts: Experts, call: Call, request: NoArguments) -> ExpertList:
    declared = (await experts.runtime.directory.policy(call.caller.project)).experts
    summaries = [
        ExpertSummary(domain=domain, description=expert.description, model=experts.settings.model_of(expert))
        for domain, expert in declared.items()
    ]
    return ExpertList(experts=summaries, note=None if declared else HOW_TO_DECLARE)


@routes.handle(SESSION_INFO)
async def session_info(experts: Experts, call: Call, request: Domain) -> SessionInfo:
    project = call.caller.project
    expert_of(await experts.runtime.directory.policy(project), request.domain)
    totals = await experts.runtime.bus.call(INVESTIGATION_TOTALS, request, Caller.service("experts", project))
    desk = await experts.desks.desks.get(desk_key(project, request.domain)) or Desk()
    return totals.replace(queued=len(desk.queue))


@routes.handle(EXPERT_CLEAR)
async def expert_clear(experts: Experts, call: Call, request: Domain) -> Cleared:
    project = call.caller.project
    cleared = await experts.runtime.bus.call(INVESTIGATION_CLEAR, request, Caller.service("experts", project))
    # An expert that is no longer declared can still be cleared, so the name is checked only if it held nothing.
    if not cleared.questions:
        expert_of(await experts.runtime.directory.policy(project), request.domain)
    return cleared


@routes.on(DESKS_CHANGED)
async def hear(experts: Experts, fact: Empty) -> None:
    experts.desks.hear()


@routes.on(PROJECT_FORGOTTEN)
async def forget_mirrors(experts: Experts, fact: ProjectForgotten) -> None:
    await asyncio.to_thread(delete_mirrors, fact.id)


@routes.report
async def report_queues(experts: Experts) -> Report:
    desks = (await experts.desks.desks.items()).values()
    return Report(figures={"expert_questions_queued": sum(len(desk.queue) for desk in desks)})


def _reply(ticket: Ticket) -> Answer:
    if ticket.error:
        raise error_from_wire(**ticket.error)
    pending = f"The {ticket.domain} expert is still investigating. The answer will arrive as mail: do not ask again."
    return ticket.answer or Answer(id=ticket.id, state="pending", answer=pending)
