"""The board's operations."""

from teamgraph_broker.board import claims, editing, views
from teamgraph_broker.board.tasks import TASKS
from teamgraph_broker.context import Broker
from teamgraph_broker.log.state import Transaction
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.board import (
    BOARD_LIST,
    TASK_ADD,
    TASK_CLAIM,
    TASK_LIST,
    TASK_UPDATE,
    Task,
    TaskAdd,
    TaskChanged,
    TaskClaim,
    TaskList,
    Tasks,
    TaskUpdate,
)
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()


@routes.handle(TASK_ADD)
async def add(broker: Broker, call: Call, request: TaskAdd) -> TaskChanged:
    project = call.caller.project
    await broker.require_teammate(project, request.assignee)
    crew = await broker.crew(project)
    return await broker.log(project).write(
        call, lambda transaction: editing.add(transaction, call.caller, request, crew)
    )


@routes.handle(TASK_UPDATE)
async def update(broker: Broker, call: Call, request: TaskUpdate) -> TaskChanged:
    project = call.caller.project
    await broker.require_teammate(project, request.assignee)
    crew = await broker.crew(project)
    return await broker.log(project).write(
        call, lambda transaction: editing.update(transaction, call.caller, request, crew)
    )


@routes.handle(TASK_CLAIM)
async def claim(broker: Broker, call: Call, request: TaskClaim) -> Task:
    caller = call.caller
    policy = await broker.directory.policy(caller.project)

    def rule(transaction: Transaction) -> Task:
        if request.id is None:
            card = claims.next_for(transaction, caller, policy)
        else:
            card = TASKS.find(transaction, request.id)
        return views.in_full(transaction, claims.claim(transaction, caller, card))

    return await broker.log(caller.project).write(call, rule)


@routes.handle(TASK_LIST)
async def list_tasks(broker: Broker, call: Call, request: TaskList) -> Tasks:
    return await broker.log(call.caller.project).read(lambda transaction: views.listing(transaction, request))


@routes.handle(BOARD_LIST)
async def list_board(broker: Broker, call: Call, request: NoArguments) -> Tasks:
    return await broker.log(call.caller.project).read(views.whole_board)
