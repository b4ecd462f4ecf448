"""The operations on runs."""

from teamgraph_broker.context import Broker
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.outbox.delivery import hurry
from teamgraph_broker.workflow import actions, approvals, lookups, machine, views
from teamgraph_broker.workflow.runs import EVENTS, RUNS, Progress
from teamgraph_contracts.operations.workflow import (
    COMMIT_CHECK,
    RUN_LIST,
    RUN_UNBLOCK,
    WORKFLOW,
    CommitCheck,
    CommitVerdict,
    RunList,
    Runs,
    RunUnblock,
    WorkflowCall,
)
from teamgraph_core.errors import Invalid
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()

_CLOSED_SHOWN = 5


@routes.handle(WORKFLOW)
async def workflow(broker: Broker, call: Call, request: WorkflowCall) -> Runs:
    log, id = broker.log(call.caller.project), request.id
    if request.action == "start":
        return await _start(broker, call, request)
    if id is None and request.action == "show":
        return await log.read(_overview)
    if id is None:
        raise Invalid(f"id: say which run to {request.action}. With no arguments, workflow lists them.")
    if request.action == "show":
        return await log.read(lambda transaction: Runs(runs=[views.in_full(transaction, RUNS.find(transaction, id))]))
    if request.action == "complete":
        return await _complete(broker, call, id, request)

    def cancel(transaction: Transaction) -> Runs:
        return _reply(
            transaction, actions.cancel(transaction, call.caller, actions.open_run(transaction, id), request.note)
        )

    return await log.write(call, cancel)


@routes.handle(RUN_LIST)
async def list_runs(broker: Broker, call: Call, request: RunList) -> Runs:
    runs = await broker.log(call.caller.project).read(lambda transaction: RUNS.latest(transaction, request.limit))
    return Runs(runs=list(map(views.with_steps, runs)))


@routes.handle(RUN_UNBLOCK)
async def unblock(broker: Broker, call: Call, request: RunUnblock) -> Runs:
    crew = await broker.crew(call.caller.project)

    def rule(transaction: Transaction) -> Runs:
        run = actions.open_run(transaction, request.id)
        return _reply(transaction, actions.unblock(transaction, call.caller, run, request.note, crew))

    return await broker.log(call.caller.project).write(call, rule)


@routes.handle(COMMIT_CHECK)
async def check_commit(broker: Broker, call: Call, request: CommitCheck) -> CommitVerdict:
    crew = await broker.crew(call.caller.project)

    def rule(transaction: Transaction) -> CommitVerdict:
        if not crew.policy.workflow.required_for_commit:
            return CommitVerdict(allowed=True)
        if request.run is None or request.content is None:
            runs = transaction.all(RUNS.open)
            states = "".join(f" Run {run.id} ({run.title}) is at {run.step.name}." for run in runs[:5])
            refusal = "This project takes a commit only from a run that has passed every other step."
            return CommitVerdict(
                allowed=False,
                refusal=refusal + (states or " Start one with the workflow tool or `teamgraph run start`."),
                candidates=[views.for_describing(run) for run in runs if actions.may_commit(run)],
            )
        run = actions.open_run(transaction, request.run)
        problem = actions.commit_refusal(transaction, run, request.paths, request.content, crew)
        return CommitVerdict(allowed=problem is None, refusal=problem)

    return await broker.log(call.caller.project).write(call, rule)


async def _start(broker: Broker, call: Call, request: WorkflowCall) -> Runs:
    caller = call.caller
    request = request.replace(content=await lookups.content_for(broker, caller, None, request))
    rules = await lookups.rules_for(broker, caller.project, request.title or "", request.paths)
    crew = await broker.crew(caller.project)
    return await broker.log(caller.project).write(
        call, lambda transaction: _reply(transaction, actions.start(transaction, caller, request, crew, rules))
    )


async def _complete(broker: Broker, call: Call, id: int, request: WorkflowCall) -> Runs:
    caller, log = call.caller, broker.log(call.caller.project)
    known = await log.read(lambda transaction: RUNS.find(transaction, id))
    request = request.replace(content=await lookups.content_for(broker, caller, known, request))
    changed = approvals.changed_paths(known, request.content) if request.content else []
    rules = await lookups.rules_for(broker, caller.project, known.title, changed or known.paths)
    crew = await broker.crew(caller.project)

    def rule(transaction: Transaction) -> Runs:
        run = actions.open_run(transaction, id)
        return _reply(transaction, actions.complete(transaction, caller, run, request, crew, rules))

    reply = await log.write(call, rule)
    if reply.runs[0].status == "finished" and not await hurry(broker, caller.project, machine.parcel_name(id)):
        return reply.replace(pending="The journal entry is stored, and is written as soon as memory answers.")
    return reply


def _overview(transaction: Transaction) -> Runs:
    return Runs(runs=list(map(views.in_brief, RUNS.latest(transaction, transaction.count(RUNS.open) + _CLOSED_SHOWN))))


def _reply(transaction: Transaction, run: Progress) -> Runs:
    """Going back must not pass for success, so the reply says why it did."""
    last = next(each for each in reversed(transaction.all(EVENTS.of(run.id))) if each.what != "blocked")
    note = f"The run is back at {last.step}: {last.note}." if last.what == "outdated" else None
    return Runs(runs=[views.in_brief(run)], note=note)
