from collections.abc import Iterator
from itertools import islice

from teamgraph_broker.board.records import by_priority, is_ready
from teamgraph_broker.context import Broker
from teamgraph_broker.debates.records import DEBATES
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.reservations import rules as reservations
from teamgraph_broker.workflow.records import RUNS
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import overview as api
from teamgraph_core.excerpts import one_line, shortened
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()

_MAX_ITEMS = 30
_LINE_CHARACTERS = 200


@routes.handle(api.OPEN_WORK)
async def open_work(broker: Broker, call: Call, request: NoArguments) -> api.OpenWork:
    log = broker.log(call.caller.project)
    return await log.read(lambda tx: api.OpenWork(items=list(islice(_items(tx, call.caller.name), _MAX_ITEMS))))


@routes.handle(api.PROJECT_WATCH)
async def watch(broker: Broker, call: Call, request: api.ProjectWatch) -> api.LogPosition:
    log = broker.log(call.caller.project)
    position = await log.wait(lambda _: log.state.sequence, lambda seen: seen != request.after, request.timeout_s)
    return api.LogPosition(position=position)


def _items(tx: Transaction, name: str) -> Iterator[api.WorkItem]:
    for run in tx.all(RUNS.open):
        state = f"is blocked: {run.problem}" if run.problem else f"waits for your {run.step.name}"
        for message in (request.message for request in run.asks.values() if request.to == name):
            yield api.WorkItem(kind="step", text=f"Run {run.id} ({_line(run.title)}) {state}; see message {message}.")
    for debate in tx.all(DEBATES.open):
        if name in debate.asked:
            state = f"is {debate.phase} and waits for you; see message {debate.asked[name]}"
            yield api.WorkItem(kind="debate", text=f"Debate {debate.id} ({_line(debate.topic)}) {state}.")
    for task in by_priority(tx):
        if task.assignee == name and (task.status != "todo" or is_ready(tx, task)):
            state = "ready for you to claim" if task.status == "todo" else f"yours, {task.status.replace('_', ' ')}"
            yield api.WorkItem(kind="task", text=f"Task {task.id} ({_line(task.title)}) is {state}.")
    if paths := [reservation.path for reservation in reservations.active(tx) if reservation.holder == name]:
        yield api.WorkItem(kind="reservation", text=f"You have reserved {_line(', '.join(paths))}.")


def _line(text: str) -> str:
    return shortened(one_line(text), _LINE_CHARACTERS)
