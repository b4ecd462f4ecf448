"""Adding and changing tasks."""

from teamgraph_broker.board import claims, offers
from teamgraph_broker.board.tasks import CLOSED, HELD, TASKS, Card, numbers, record, refuse_cycle, save, still_open
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.presence.crew import Crew
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.board import TaskAdd, TaskChanged, TaskFields, TaskUpdate
from teamgraph_core.errors import Busy, Conflict, Forbidden, Invalid

_MOST_SUBTASKS = 200
_EDITABLE = ("title", "detail", "priority", "depends_on", "skill", "assignee")


def add(transaction: Transaction, caller: Caller, request: TaskAdd, crew: Crew) -> TaskChanged:
    _check(transaction, request, crew)
    parent = None if request.parent is None else TASKS.find(transaction, request.parent)
    card = Card(
        id=TASKS.new_id(transaction),
        updated=transaction.now,
        creator=caller.name,
        parent=request.parent,
        **_edits(request),
    )
    record(transaction, card, caller.name, f"added for {card.assignee}" if card.assignee else "added")
    if parent:
        _adopt(transaction, parent, card.id)
    refuse_cycle(transaction, card.id)
    return _settle(transaction, caller, card.id, crew, [])


def update(transaction: Transaction, caller: Caller, request: TaskUpdate, crew: Crew) -> TaskChanged:
    card = TASKS.find(transaction, request.id)
    if request.lease is not None and (request.lease != card.lease or card.status not in HELD):
        raise Conflict(f"Lease {request.lease} on task {card.id} has ended. {claims.standing(card)}")
    if not (request.status or request.note or _edits(request)):
        raise Invalid(f"Say what to change: status, note, {', '.join(_EDITABLE)}.")
    if card.assignee == caller.name and (request.assignee == "" or (request.status == "todo" and card.status in HELD)):
        card = save(transaction, card.replace(declined_by=sorted({*card.declined_by, caller.name})))
    if request.note:
        card = record(transaction, card, caller.name, f"noted: {request.note}")
    if _edits(request):
        card = _edit(transaction, caller, card, request, crew)
    ready = claims.move(transaction, caller, card, request.status, request.note) if request.status else []
    refuse_cycle(transaction, card.id)
    return _settle(transaction, caller, card.id, crew, ready)


def _edits(request: TaskFields) -> dict[str, object]:
    given = {name: value for name in _EDITABLE if (value := getattr(request, name)) is not None}
    return given | ({"assignee": None} if request.assignee == "" else {})


def _check(transaction: Transaction, request: TaskFields, crew: Crew) -> None:
    for id in request.depends_on or []:
        TASKS.require_issued(transaction, id)
    if request.skill:
        offers.require_skill(transaction, request.skill, crew)


def _adopt(transaction: Transaction, parent: Card, id: int) -> None:
    if parent.status in CLOSED:
        raise Conflict(f"Task {parent.id} is {parent.status}, so it takes no new subtask.")
    if len(parent.subtasks) >= _MOST_SUBTASKS:
        raise Busy(f"Task {parent.id} has {_MOST_SUBTASKS} subtasks, which is the limit.")
    save(transaction, parent.replace(subtasks=[*parent.subtasks, id]))


def _edit(transaction: Transaction, caller: Caller, card: Card, request: TaskUpdate, crew: Crew) -> Card:
    if card.assignee not in (None, caller.name) and not claims.directs(caller, card):
        raise Forbidden(f"Task {card.id} is {card.assignee}'s, so you can only add a note to it.")
    _check(transaction, request, crew)
    edits = {name: value for name, value in _edits(request).items() if value != getattr(card, name)}
    if "assignee" in edits:
        card = claims.release(transaction, caller.name, card) if card.status in HELD else card
        card = offers.retract(transaction, card)
    card = card.replace(**edits)
    if card.status in HELD and "depends_on" in edits and (waiting := still_open(transaction, card.depends_on)):
        raise Conflict(f"Task {card.id} is begun, so it cannot wait for {numbers(waiting)}. Give it back first.")
    if edits:
        changes = (f"{name} to {value or 'none'}" if name != "detail" else name for name, value in edits.items())
        card = record(transaction, card, caller.name, f"changed {', '.join(changes)}")
    return card


def _settle(transaction: Transaction, caller: Caller, id: int, crew: Crew, ready: list[int]) -> TaskChanged:
    """Offer whatever can be begun now, and say where the task stands."""
    offers.offer_ready(transaction, crew, actor=caller.name)
    card = TASKS.find(transaction, id)
    return TaskChanged(
        id=card.id,
        status=card.status,
        assignee=card.assignee,
        waiting_on=still_open(transaction, card.depends_on) or None,
        now_ready=ready or None,
        note=offers.delay(card, crew),
    )
