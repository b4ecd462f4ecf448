"""Builds the replies that show tasks."""

from teamgraph_broker.board.records import CLOSED, EVENTS, TASKS, TaskRecord, by_priority, still_open
from teamgraph_broker.budget import within_budget
from teamgraph_broker.log.state import Transaction
from teamgraph_contracts.operations.board import Task, TaskList, Tasks

_PAGE_SIZE = 40
_HISTORY_CHARACTERS = 16_000


def listing(tx: Transaction, request: TaskList) -> Tasks:
    if request.id is not None:
        return Tasks(tasks=[detail(tx, TASKS.find(tx, request.id))])
    tasks = tx.all(TASKS.closed)[::-1] if request.status in CLOSED else by_priority(tx)
    tasks = [task for task in tasks if request.status in (None, task.status)][request.offset :]
    return Tasks(tasks=[_summary(tx, task) for task in tasks[:_PAGE_SIZE]], more=len(tasks[_PAGE_SIZE:]) or None)


def whole_board(tx: Transaction) -> Tasks:
    return Tasks(tasks=[_summary(tx, task) for task in (*by_priority(tx), *reversed(tx.all(TASKS.closed)))])


def detail(tx: Transaction, task: TaskRecord) -> Task:
    latest = within_budget(reversed(tx.all(EVENTS.of(task.id))), lambda event: event.text, _HISTORY_CHARACTERS)
    return _summary(tx, task).replace(detail=task.detail, history=latest[::-1])


def _summary(tx: Transaction, task: TaskRecord) -> Task:
    lists = {"depends_on": task.depends_on, "subtasks": task.subtasks, "waiting_on": still_open(tx, task.depends_on)}
    return Task.model_validate(dict(task) | {name: ids or None for name, ids in lists.items()} | {"detail": None})
