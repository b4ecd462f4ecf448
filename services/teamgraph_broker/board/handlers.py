from teamgraph_broker.board import claims, editing, views
from teamgraph_broker.board.records import TASKS
from teamgraph_broker.context import Broker
from teamgraph_broker.log.state import Transaction
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import board as api
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()


@routes.handle(api.TASK_ADD)
async def add(broker: Broker, call: Call, request: api.TaskAdd) -> api.TaskChanged:
    project = call.caller.project
    await broker.require_teammate(project, request.assignee)
    return await broker.log(project).write(call, editing.add, call.caller, request, await broker.team_state(project))


@routes.handle(api.TASK_UPDATE)
async def update(broker: Broker, call: Call, request: api.TaskUpdate) -> api.TaskChanged:
    project = call.caller.project
    await broker.require_teammate(project, request.assignee)
    return await broker.log(project).write(call, editing.update, call.caller, request, await broker.team_state(project))


@routes.handle(api.TASK_CLAIM)
async def claim(broker: Broker, call: Call, request: api.TaskClaim) -> api.Task:
    caller = call.caller
    policy = await broker.directory.policy(caller.project)

    def rule(tx: Transaction) -> api.Task:
        task = claims.next_task(tx, caller, policy) if request.id is None else TASKS.find(tx, request.id)
        return views.detail(tx, claims.claim(tx, caller, task))

    return await broker.log(caller.project).write(call, rule)


@routes.handle(api.TASK_LIST)
async def list_tasks(broker: Broker, call: Call, request: api.TaskList) -> api.Tasks:
    return await broker.log(call.caller.project).read(views.listing, request)


@routes.handle(api.BOARD_LIST)
async def list_board(broker: Broker, call: Call, request: NoArguments) -> api.Tasks:
    return await broker.log(call.caller.project).read(views.whole_board)
