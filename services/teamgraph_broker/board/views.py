"""What readers see of the board."""

from teamgraph_broker.board.tasks import CLOSED, EVENTS, TASKS, Card, by_urgency, still_open
from teamgraph_broker.budget import latest_within_budget
from teamgraph_broker.log.state import Transaction
from teamgraph_contracts.operations.board import Task, TaskList, Tasks

_PAGE = 40
_HISTORY_CHARACTERS = 16_000


def listing(transaction: Transaction, request: TaskList) -> Tasks:
    if request.id is not None:
        return Tasks(tasks=[in_full(transaction, TASKS.find(transaction, request.id))])
    cards = transaction.all(TASKS.closed)[::-1] if request.status in CLOSED else by_urgency(transaction)
    cards = [card for card in cards if request.status in (None, card.status)][request.offset :]
    return Tasks(tasks=[_in_brief(transaction, card) for card in cards[:_PAGE]], more=len(cards[_PAGE:]) or None)


def whole_board(transaction: Transaction) -> Tasks:
    cards = [*by_urgency(transaction), *reversed(transaction.all(TASKS.closed))]
    return Tasks(tasks=[_in_brief(transaction, card) for card in cards])


def in_full(transaction: Transaction, card: Card) -> Task:
    events = transaction.all(EVENTS.of(card.id))
    history = latest_within_budget(events, lambda event: event.text, _HISTORY_CHARACTERS)
    return _in_brief(transaction, card).replace(detail=card.detail, history=history)


def _in_brief(transaction: Transaction, card: Card) -> Task:
    lists = {"depends_on": card.depends_on, "subtasks": card.subtasks}
    lists["waiting_on"] = still_open(transaction, card.depends_on)
    return Task.model_validate(dict(card) | {name: ids or None for name, ids in lists.items()} | {"detail": None})
