"""Stored tasks and their dependencies."""

from collections.abc import Iterable
from datetime import datetime

from teamgraph_broker.log.records import Record, RecordStore
from teamgraph_broker.log.state import Table, Transaction
from teamgraph_contracts.operations.board import Priority, TaskEvent, TaskStatus

CLOSED = ("done", "cancelled")
HELD = ("in_progress", "blocked")
_MAX_EVENTS = 100
_PRIORITY_ORDER = {"high": 0, "medium": 1, "low": 2}


class TaskRecord(Record):
    title: str
    creator: str
    status: TaskStatus = "todo"
    priority: Priority = "medium"
    detail: str | None = None
    assignee: str | None = None
    since: datetime | None = None
    """When its assignee claimed it, or was asked to."""
    lease: int | None = None
    skill: str | None = None
    declined_by: list[str] = []
    """The agents that gave it back. They get it again only by claiming its id or being assigned by name."""
    depends_on: list[int] = []
    parent: int | None = None
    subtasks: list[int] = []
    request: int | None = None
    """The message that asked its assignee to take it."""

    @property
    def label(self) -> str:
        return f"Task {self.id} ({self.title})"


EVENTS = Table("task_events", TaskEvent)
TASKS = RecordStore("task", TaskRecord, EVENTS, max_open=2000, max_closed=1000)


def save(tx: Transaction, task: TaskRecord, actor: str = "", event: str = "") -> TaskRecord:
    """Store the task, and add `event` to its history if there is one."""
    if event:
        tx.append(EVENTS.of(task.id), TaskEvent(time=tx.timestamp, actor=actor, text=event), max_length=_MAX_EVENTS)
    return TASKS.save(tx, task, closed=task.status in CLOSED)


def by_priority(tx: Transaction) -> list[TaskRecord]:
    """Return the open tasks, most urgent first."""
    return sorted(tx.all(TASKS.open), key=lambda task: (_PRIORITY_ORDER[task.priority], task.id))


def still_open(tx: Transaction, ids: Iterable[int]) -> list[int]:
    return [id for id in ids if tx.has(TASKS.open, id)]


def is_ready(tx: Transaction, task: TaskRecord) -> bool:
    return task.status == "todo" and not still_open(tx, task.depends_on)
