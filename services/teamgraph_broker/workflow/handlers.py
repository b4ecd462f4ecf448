import asyncio
from collections.abc import Callable

from teamgraph_broker.context import Broker
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.outbox.delivery import try_deliver
from teamgraph_broker.workflow import actions, approvals, jobs, journal, landing, lookups, overlaps, usage, views
from teamgraph_broker.workflow.records import RUNS, RunRecord
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import Empty
from teamgraph_contracts.operations import shipping
from teamgraph_contracts.operations import workflow as api
from teamgraph_core.errors import Invalid
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()


@routes.handle(api.WORKFLOW)
async def workflow(broker: Broker, call: Call, request: api.WorkflowCall) -> api.Runs:
    caller, log, id = call.caller, broker.log(call.caller.project), request.id
    if request.action == "show":
        return await log.read(views.show, id)
    if request.action == "start":
        context = await _step_context(broker, caller, request, None)
        return await log.write(call, lambda tx: views.result(tx, actions.start(tx, caller, request, context)))
    if id is None:
        raise Invalid(f"id: say which run to {request.action}. With no arguments, workflow lists them.")
    if request.action == "cancel":
        return await log.write(call, lambda tx: views.result(tx, actions.cancel(tx, caller, id, request.note)))
    context = await _step_context(broker, caller, request, await log.read(RUNS.find, id))
    reply = await log.write(call, lambda tx: views.result(tx, actions.complete(tx, caller, id, request, context)))
    return await _deliver_journal(broker, caller, reply)


@routes.handle(api.RUN_LIST)
async def list_runs(broker: Broker, call: Call, request: api.RunList) -> api.Runs:
    return await broker.log(call.caller.project).read(views.listing, request.limit)


@routes.handle(api.RUN_UNBLOCK)
async def unblock(broker: Broker, call: Call, request: api.RunUnblock) -> api.Runs:
    team = await broker.team_state(call.caller.project)
    return await broker.log(call.caller.project).write(
        call, lambda tx: views.result(tx, actions.unblock(tx, call.caller, request.id, request.note, team))
    )


@routes.handle(api.COMMIT_CHECK)
async def check_commit(broker: Broker, call: Call, request: api.CommitCheck) -> api.CommitVerdict:
    team = await broker.team_state(call.caller.project)
    return await broker.log(call.caller.project).write(call, actions.check_commit, request, team)


@routes.handle(shipping.RUN_ASSIGN)
async def assign(broker: Broker, call: Call, request: shipping.RunAssign) -> api.Runs:
    return await _write_report(broker, call, lambda tx: actions.assign(tx, call.caller, request))


@routes.handle(shipping.RUN_PREPARED)
async def prepared(broker: Broker, call: Call, request: shipping.RunPrepared) -> api.Runs:
    team = await broker.team_state(call.caller.project)
    return await _write_report(broker, call, lambda tx: jobs.prepared(tx, request, team))


@routes.handle(shipping.RUN_VERIFIED)
async def verified(broker: Broker, call: Call, request: shipping.RunVerified) -> api.Runs:
    context = await _job_context(broker, call.caller, request.id, request.content)
    return await _write_report(broker, call, lambda tx: jobs.verified(tx, call.caller, request, context))


@routes.handle(shipping.RUN_COMMITTED)
async def committed(broker: Broker, call: Call, request: shipping.RunCommitted) -> api.Runs:
    context = await _job_context(broker, call.caller, request.id, request.content)
    return await _write_report(broker, call, lambda tx: jobs.committed(tx, request, context))


@routes.handle(shipping.RUN_SHELVED)
async def shelved(broker: Broker, call: Call, request: shipping.RunShelved) -> api.Runs:
    return await _write_report(broker, call, lambda tx: jobs.shelved(tx, request))


@routes.handle(shipping.RUN_LANDING)
async def record_landing(broker: Broker, call: Call, request: shipping.RunLanding) -> api.Runs:
    team = await broker.team_state(call.caller.project)
    return await _write_report(broker, call, lambda tx: landing.record(tx, call.caller, request, team))


@routes.handle(shipping.RUN_CHANGES)
async def report_changes(broker: Broker, call: Call, request: shipping.RunChanges) -> Empty:
    await broker.log(call.caller.project).update(call.operation.name, overlaps.report_changes, call.caller, request)
    return Empty()


@routes.handle(shipping.USAGE_REPORT)
async def count_usage(broker: Broker, call: Call, request: shipping.UsageReport) -> Empty:
    await broker.log(call.caller.project).update(call.operation.name, usage.count, call.caller, request)
    return Empty()


async def _write_report(broker: Broker, call: Call, rule: Callable[[Transaction], RunRecord]) -> api.Runs:
    reply = await broker.log(call.caller.project).write(call, lambda tx: views.job_result(tx, rule(tx)))
    return await _deliver_journal(broker, call.caller, reply)


async def _deliver_journal(broker: Broker, caller: Caller, reply: api.Runs) -> api.Runs:
    run, log = reply.runs[0], broker.log(caller.project)
    if run.status == "finished" and not await try_deliver(broker.runtime.bus, log, journal.outbox_key(run.id)):
        return reply.replace(pending="The journal entry is stored, and is written as soon as memory answers.")
    return reply


async def _job_context(broker: Broker, caller: Caller, id: int, sent: api.CheckoutContent) -> actions.StepContext:
    project, run = await broker.directory.project(caller.project), await broker.log(caller.project).read(RUNS.find, id)
    checkout = await asyncio.to_thread(lookups.visible_checkout, project, caller, run, [], sent) if run.job else None
    return actions.StepContext(await broker.team_state(project.id), run.rules, checkout)


async def _step_context(
    broker: Broker, caller: Caller, request: api.WorkflowCall, run: RunRecord | None
) -> actions.StepContext:
    project = await broker.directory.project(caller.project)
    files, checkout = [request.file] if request.file else [], None
    # A run that gets a worktree takes nothing from the checkout that it is started in.
    if run or not (await broker.directory.policy(project.id)).workflow.worktrees:
        checkout = await asyncio.to_thread(lookups.visible_checkout, project, caller, run, files, request.content)
    title, paths = (run.title, run.paths) if run else (request.title or "", request.paths)
    if run and (content := checkout or request.content):
        paths = sorted(approvals.changes(run, content)) or paths
    rules = await lookups.applicable_rules(broker.runtime.bus, project.id, title, paths)
    return actions.StepContext(await broker.team_state(project.id), rules, checkout)
