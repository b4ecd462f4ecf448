"""Tasks as they are stored, and how they depend on each other."""

from collections.abc import Iterable
from datetime import datetime

from teamgraph_broker.log.register import Numbered, Register, append, moment
from teamgraph_broker.log.state import Table, Transaction
from teamgraph_contracts.operations.board import Priority, TaskEvent, TaskStatus
from teamgraph_core.errors import Invalid

CLOSED = ("done", "cancelled")
HELD = ("in_progress", "blocked")
_EVENTS_KEPT = 100
_URGENCY = {"high": 0, "medium": 1, "low": 2}


class Card(Numbered):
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
    """Those who gave it back. They get it again only by its number or by their name."""
    depends_on: list[int] = []
    parent: int | None = None
    subtasks: list[int] = []
    request: int | None = None
    """The message that asked its assignee to take it."""


EVENTS = Table("task_events", TaskEvent)
TASKS = Register("task", Card, most_open=2000, closed_kept=1000, parts=[EVENTS])


def save(transaction: Transaction, card: Card) -> Card:
    return TASKS.save(transaction, card, closed=card.status in CLOSED)


def record(transaction: Transaction, card: Card, actor: str, text: str) -> Card:
    """Save the task with a line in its history."""
    event = TaskEvent(time=moment(transaction), actor=actor, text=text)
    append(transaction, EVENTS.of(card.id), event, kept=_EVENTS_KEPT)
    return save(transaction, card)


def by_urgency(transaction: Transaction) -> list[Card]:
    return sorted(transaction.all(TASKS.open), key=lambda card: (_URGENCY[card.priority], card.id))


def still_open(transaction: Transaction, ids: Iterable[int]) -> list[int]:
    return [id for id in ids if transaction.has(TASKS.open, id)]


def is_ready(transaction: Transaction, card: Card) -> bool:
    return card.status == "todo" and not still_open(transaction, card.depends_on)


def refuse_cycle(transaction: Transaction, start: int) -> None:
    """Raises Invalid if the task waits for itself. A parent waits for its subtasks."""
    trails, seen = [[start]], set()
    while trails:
        trail = trails.pop()
        card = TASKS.find(transaction, trail[-1])
        for id in still_open(transaction, (*card.depends_on, *card.subtasks)):
            if id == start:
                cycle = " waits for ".join(map(str, [*trail, start]))
                raise Invalid(f"That would make a cycle, and no task in it could be finished: {cycle}.")
            if id not in seen:
                seen.add(id)
                trails.append([*trail, id])


def numbers(ids: Iterable[int]) -> str:
    return ", ".join(map(str, ids))
