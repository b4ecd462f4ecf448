"""The operations that ask, list, describe and clear experts."""

import time

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import Empty, NoArguments
from teamgraph_contracts.operations.backup import PROJECT_FORGOTTEN
from teamgraph_contracts.operations.experts import (
    EXPERT_ANSWER,
    EXPERT_CLEAR,
    EXPERT_QUEUES_CHANGED,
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
from teamgraph_experts.investigation.context import HOW_TO_DECLARE, Investigation, declared_expert
from teamgraph_experts.investigation.passages import best_passages
from teamgraph_experts.questions.queues import Ticket, question_not_found, queue_key
from teamgraph_experts.questions.worker import answer_questions
from teamgraph_experts.settings import NO_MODEL
from teamgraph_runtime.routes import Call, Routes
from teamgraph_runtime.sources import delete_mirrors

routes = Routes[Experts]()
routes.background(answer_questions)
routes.on(PROJECT_FORGOTTEN)(delete_mirrors)


@routes.handle(QUERY_EXPERT)
async def query_expert(experts: Experts, call: Call, request: QueryExpert) -> Answer:
    caller = call.caller
    id = "q-" + digest(f"{caller.project} {caller.name} {call.key}")
    investigation = await Investigation.open(experts, id, caller, request.domain, request.question)
    if investigation.model == NO_MODEL:
        return await best_passages(investigation)
    until = time.time() + request.timeout_s
    ticket = Ticket(id=id, caller=caller, domain=request.domain, question=request.question, awaited_until=until)
    return _reply(await experts.queues.wait(await experts.queues.submit(ticket), request.timeout_s))


@routes.handle(EXPERT_ANSWER)
async def expert_answer(experts: Experts, call: Call, request: AnswerWait) -> Answer:
    ticket = await experts.queues.tickets.get(request.id)
    if ticket is None or (ticket.caller.project, ticket.caller.name) != (call.caller.project, call.caller.name):
        raise question_not_found(request.id)
    return _reply(await experts.queues.wait(request.id, request.timeout_s))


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
    declared_expert(await experts.runtime.directory.policy(project), request.domain)
    totals = await experts.runtime.bus.call(INVESTIGATION_TOTALS, request, Caller.service("experts", project))
    state = await experts.queues.get(queue_key(project, request.domain))
    return totals.replace(queued=len(state.queue))


@routes.handle(EXPERT_CLEAR)
async def expert_clear(experts: Experts, call: Call, request: Domain) -> Cleared:
    project = call.caller.project
    cleared = await experts.runtime.bus.call(INVESTIGATION_CLEAR, request, Caller.service("experts", project))
    # An expert that was removed from the policy can still be cleared, so the name is checked only if it held nothing.
    if not cleared.questions:
        declared_expert(await experts.runtime.directory.policy(project), request.domain)
    return cleared


@routes.on(EXPERT_QUEUES_CHANGED)
async def wake_waiters(experts: Experts, event: Empty) -> None:
    experts.queues.wake_waiters()


@routes.report
async def report_queues(experts: Experts) -> Report:
    states = (await experts.queues.bucket.items()).values()
    return Report(figures={"expert_questions_queued": sum(len(state.queue) for state in states)})


def _reply(ticket: Ticket) -> Answer:
    if ticket.error:
        raise error_from_wire(**ticket.error)
    pending = f"The {ticket.domain} expert is still investigating. The answer will arrive as mail: do not ask again."
    return ticket.answer or Answer(id=ticket.id, state="pending", answer=pending)
