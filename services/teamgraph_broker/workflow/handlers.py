import asyncio

from teamgraph_broker.context import Broker
from teamgraph_broker.outbox.delivery import try_deliver
from teamgraph_broker.workflow import actions, approvals, lookups, machine, views
from teamgraph_broker.workflow.records import RUNS, RunRecord
from teamgraph_contracts.caller import Caller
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
    if reply.runs[0].status == "finished" and not await try_deliver(broker.runtime.bus, log, machine.outbox_key(id)):
        return reply.replace(pending="The journal entry is stored, and is written as soon as memory answers.")
    return reply


@routes.handle(api.RUN_LIST)
async def list_runs(broker: Broker, call: Call, request: api.RunList) -> api.Runs:
    runs = await broker.log(call.caller.project).read(RUNS.latest, request.limit)
    return api.Runs(runs=[views.with_steps(run) for run in runs])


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


async def _step_context(
    broker: Broker, caller: Caller, request: api.WorkflowCall, run: RunRecord | None
) -> actions.StepContext:
    project = await broker.directory.project(caller.project)
    checkout = await asyncio.to_thread(lookups.visible_checkout, project, caller, request, run)
    title, paths = (run.title, run.paths) if run else (request.title or "", request.paths)
    if run and (content := checkout or request.content):
        paths = sorted(approvals.changes(run, content)) or paths
    rules = await lookups.applicable_rules(broker.runtime.bus, project.id, title, paths)
    return actions.StepContext(await broker.team_state(project.id), rules, checkout)
