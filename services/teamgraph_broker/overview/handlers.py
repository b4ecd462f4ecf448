"""What is open for one agent, and a wait for any change."""

from collections.abc import Iterator

from teamgraph_broker.board.tasks import by_urgency, is_ready
from teamgraph_broker.context import Broker
from teamgraph_broker.debates.records import DEBATES
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.reservations import leases
from teamgraph_broker.workflow.runs import RUNS
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.overview import (
    OPEN_WORK,
    PROJECT_WATCH,
    LogPosition,
    OpenWork,
    ProjectWatch,
    WorkItem,
)
from teamgraph_core.excerpts import one_line, shortened
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()

_MOST_ITEMS = 30
_LINE_CHARACTERS = 200


@routes.handle(OPEN_WORK)
async def open_work(broker: Broker, call: Call, request: NoArguments) -> OpenWork:
    items = await broker.log(call.caller.project).read(lambda transaction: list(_items(transaction, call.caller)))
    return OpenWork(items=items[:_MOST_ITEMS])


@routes.handle(PROJECT_WATCH)
async def watch(broker: Broker, call: Call, request: ProjectWatch) -> LogPosition:
    log = broker.log(call.caller.project)
    position = await log.wait(lambda _: log.state.sequence, lambda seen: seen != request.after, request.timeout_s)
    return LogPosition(position=position)


def _items(transaction: Transaction, caller: Caller) -> Iterator[WorkItem]:
    for run in transaction.all(RUNS.open):
        for asked in run.asks.values():
            if asked.to == caller.name:
                needs = f"is blocked: {run.problem}" if run.problem else f"waits for your {run.step.name}"
                yield WorkItem(
                    kind="step", text=f"Run {run.id} ({_line(run.title)}) {needs}; see message {asked.message}."
                )
    for floor in transaction.all(DEBATES.open):
        if message := floor.asked.get(caller.name):
            text = (
                f"Debate {floor.id} ({_line(floor.topic)}) is {floor.phase} and waits for you; see message {message}."
            )
            yield WorkItem(kind="debate", text=text)
    for card in by_urgency(transaction):
        if card.assignee == caller.name and (card.status != "todo" or is_ready(transaction, card)):
            state = "ready for you to claim" if card.status == "todo" else f"yours, {card.status.replace('_', ' ')}"
            yield WorkItem(kind="task", text=f"Task {card.id} ({_line(card.title)}) is {state}.")
    if paths := [each.path for each in leases.in_force(transaction) if each.holder == caller.name]:
        yield WorkItem(kind="reservation", text=f"You have reserved {_line(', '.join(paths))}.")


def _line(text: str) -> str:
    return shortened(one_line(text), _LINE_CHARACTERS)
