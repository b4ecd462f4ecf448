"""Who holds a task: claiming it, finishing it, giving it back and losing it."""

from teamgraph_broker.board import offers
from teamgraph_broker.board.tasks import CLOSED, HELD, TASKS, Card, by_urgency, is_ready, numbers, record, still_open
from teamgraph_broker.channels import posts
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.presence import roster
from teamgraph_broker.presence.crew import Crew, skills_of
from teamgraph_contracts.caller import Caller, is_service
from teamgraph_contracts.operations.board import TaskStatus
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import Conflict, Forbidden, NotFound

BOARD = "teamgraph:board"
CHANNEL = "board"
_READY_NAMED = 20


def claim(transaction: Transaction, caller: Caller, card: Card) -> Card:
    """Raises Conflict, naming the holder. Even the holder's own second session loses."""
    if card.status != "todo" or card.assignee not in (None, caller.name):
        is_own = card.status in HELD and card.assignee == caller.name
        advice = " If this session claimed it, go on with it: a note needs no status." * is_own
        raise Conflict(f"Task {card.id} cannot be claimed. {standing(card)}{advice}")
    _require_closed(transaction, card, card.depends_on, "depends on")
    card = offers.retract(transaction, card).replace(since=transaction.now)
    card = card.replace(status="in_progress", assignee=caller.name, lease=transaction.next_id("lease"))
    roster.set_status(transaction, caller.name, "busy", _doing(card))
    return record(transaction, card, caller.name, "claimed")


def next_for(transaction: Transaction, caller: Caller, policy: Policy) -> Card:
    """The most urgent task that is kept for the caller, else the most urgent that they could take."""
    agent = transaction.get(roster.ROSTER, caller.name)
    skills = skills_of(agent, policy) if agent else set()
    cards = by_urgency(transaction)
    ready = [card for card in cards if is_ready(transaction, card) and not still_open(transaction, card.subtasks)]
    mine = [card for card in ready if card.assignee == caller.name]
    free = [card for card in ready if not card.assignee and caller.name not in card.declined_by]
    free = [card for card in free if not card.skill or card.skill in skills]
    if not (mine or free):
        raise NotFound(f"No task is ready for you; {len(cards)} are open. message_wait returns when you are given one.")
    return (mine or free)[0]


def move(transaction: Transaction, caller: Caller, card: Card, status: TaskStatus, note: str | None) -> list[int]:
    """Change a task's status, and return the tasks that this made ready."""
    if status == "in_progress" and card.status != "blocked":
        claim(transaction, caller, card)
        return []
    if status == card.status == "todo":
        return []
    _require_say(caller, card, status)
    if status in CLOSED:
        return _close(transaction, caller, card, status, note)
    if status == "todo":
        verb = "reopened" if card.status in CLOSED else "put back"
        record(transaction, release(transaction, caller.name, card), caller.name, verb)
        _announce(transaction, caller.name, card, f"{_named(card)} was {verb}{f': {note}' if note else '.'}")
    else:
        record(transaction, card.replace(status=status), caller.name, "blocked" if status == "blocked" else "resumed")
        other = card.creator if caller.name == card.assignee else card.assignee
        _tell(transaction, caller.name, other, f"{_named(card)} is {_said(status, note)}")
    return []


def release(transaction: Transaction, actor: str, card: Card) -> Card:
    """The task without its holder, who is told and becomes idle. The caller saves it."""
    if card.status in HELD:
        _free(transaction, card)
        _tell(transaction, actor, card.assignee, f"{_named(card)} is no longer yours. Stop working on it.")
    return card.replace(status="todo", assignee=None)


def lapse(transaction: Transaction, crew: Crew) -> None:
    """Take back what agents who are gone were working on, or were picked for by skill."""
    for card in transaction.all(TASKS.open):
        if not crew.has_lost(card.assignee, card.since):
            continue
        why = f"put back, because {card.assignee} went silent"
        if card.status == "in_progress":
            record(transaction, release(transaction, BOARD, card), BOARD, why)
            _announce(transaction, BOARD, card, f"{_named(card)} was {why}.")
        elif card.status == "todo" and card.skill:
            record(transaction, offers.retract(transaction, card).replace(assignee=None), BOARD, why)


def directs(caller: Caller, card: Card) -> bool:
    return caller.kind != "agent" or caller.orchestrator or caller.name == card.creator


def standing(card: Card) -> str:
    if card.status in HELD:
        return f"It is held by {card.assignee} (lease {card.lease})."
    if card.status in CLOSED:
        return f"It is {card.status}."
    return f"It is kept for {card.assignee}." if card.assignee else "Nobody holds it."


def _require_say(caller: Caller, card: Card, status: TaskStatus) -> None:
    holds = card.status in HELD and card.assignee == caller.name
    if card.status == status or (card.status in CLOSED and status != "todo"):
        raise Conflict(f"Task {card.id} is {card.status} already.")
    if status == "cancelled" or card.status in CLOSED:
        if not directs(caller, card):
            raise Forbidden(f"Only {card.creator}, an orchestrator or a person can cancel or reopen task {card.id}.")
    elif status == "done":
        if not holds and caller.kind == "agent":
            advice = " Claim it first: a claim ends when its holder goes silent." * (card.status == "todo")
            raise Conflict(f"You do not hold task {card.id}, so you cannot finish it. {standing(card)}{advice}")
    elif not (holds or (card.status in HELD and directs(caller, card))):
        raise Conflict(f"You do not hold task {card.id}. {standing(card)}")


def _close(transaction: Transaction, caller: Caller, card: Card, status: TaskStatus, note: str | None) -> list[int]:
    if status == "done":
        _require_closed(transaction, card, card.depends_on, "depends on")
    _require_closed(transaction, card, card.subtasks, "has the subtasks")
    if card.status in HELD:
        _free(transaction, card)
        _tell(transaction, caller.name, card.assignee, f"{_named(card)} is {status}. Stop working on it.")
    record(transaction, offers.retract(transaction, card).replace(status=status), caller.name, status)
    ready = [each for each in by_urgency(transaction) if card.id in each.depends_on and is_ready(transaction, each)]
    freed = "; ".join(f"{each.id} ({each.title})" for each in ready[:_READY_NAMED])
    news = f"{_named(card)} is {_said(status, note)}"
    _announce(transaction, caller.name, card, f"{news}\nNow ready: {freed}." if freed else news)
    return [each.id for each in ready]


def _require_closed(transaction: Transaction, card: Card, ids: list[int], relation: str) -> None:
    if waiting := still_open(transaction, ids):
        raise Conflict(f"Task {card.id} {relation} {numbers(waiting)}, still open. Finish or cancel that first.")


def _free(transaction: Transaction, card: Card) -> None:
    held = (each for each in by_urgency(transaction) if each.status == "in_progress" and each.id != card.id)
    other = next((each for each in held if each.assignee == card.assignee), None)
    roster.set_status(transaction, card.assignee or "", "busy" if other else "idle", _doing(other) if other else None)


def _announce(transaction: Transaction, actor: str, card: Card, text: str) -> None:
    """Only the task's creator is woken. The rest can read it in the channel."""
    posts.store(transaction, actor, CHANNEL, text)
    if card.creator != card.assignee:
        _tell(transaction, actor, card.creator, text)


def _tell(transaction: Transaction, actor: str, address: str | None, text: str) -> None:
    if address and address != actor and not is_service(address):
        inboxes.post(transaction, actor, address, text)


def _said(status: TaskStatus, note: str | None) -> str:
    return f"{status.replace('_', ' ')}{f': {note}' if note else '.'}"


def _named(card: Card) -> str:
    return f"Task {card.id} ({card.title})"


def _doing(card: Card) -> str:
    return f"task {card.id}: {card.title}"[:200]
