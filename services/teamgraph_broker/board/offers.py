"""Bringing a task that is ready to the agent who should take it."""

from teamgraph_broker.board.tasks import Card, by_urgency, is_ready, record, save
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.presence.crew import Crew, skills_of
from teamgraph_broker.presence.roster import ROSTER
from teamgraph_contracts.models import suggest
from teamgraph_core.errors import NotFound


def offer_ready(transaction: Transaction, crew: Crew, actor: str = "") -> None:
    """Give each ready task that needs a skill to an idle agent, and ask each assignee once."""
    cards = by_urgency(transaction)
    for card in cards:
        if card.request and not is_ready(transaction, card):
            # It has come to wait for another task, so its assignee is asked afresh when that is closed.
            save(transaction, retract(transaction, card))
    ready = [card for card in cards if is_ready(transaction, card)]
    occupied = {card.assignee for card in ready} | {card.assignee for card in cards if card.status == "in_progress"}
    idle = [agent for agent in transaction.all(ROSTER) if agent.status == "idle" and agent.name in crew.online]
    skills = {agent.name: skills_of(agent, crew.policy) for agent in idle}
    for card in ready:
        able = (name for name in skills if card.skill in skills[name] and name not in {*occupied, *card.declined_by})
        if not card.assignee and card.skill and (chosen := next(able, None)):
            occupied.add(chosen)
            card = record(transaction, card.replace(assignee=chosen), card.creator, f"assigned to {chosen} by skill")
        if card.assignee and not card.request:
            _ask(transaction, card, card.assignee, actor)


def retract(transaction: Transaction, card: Card) -> Card:
    """The task without the request to take it. The caller saves it."""
    if card.request:
        inboxes.withdraw(transaction, card.request)
    return card.replace(request=None)


def require_skill(transaction: Transaction, skill: str, crew: Crew) -> None:
    known = sorted({skill for agent in transaction.all(ROSTER) for skill in skills_of(agent, crew.policy)})
    if skill not in known:
        raise NotFound(
            f"No agent has the skill {skill!r}.{suggest(skill, known)} Skills and roles: {', '.join(known) or 'none'}. "
            "Add it to an agent's `skills` in teamgraph.toml."
        )


def delay(card: Card, crew: Crew) -> str | None:
    """Why nobody will begin the task soon, if that is so."""
    if card.status != "todo":
        return None
    if card.skill and not card.assignee:
        return f"Once it is ready, it goes to the first idle agent with the skill {card.skill}."
    if card.assignee and card.assignee not in crew.online and not card.assignee.startswith("@"):
        return f"{card.assignee} is offline, and hears of it at its next start."
    return None


def _ask(transaction: Transaction, card: Card, assignee: str, actor: str) -> None:
    detail = f"\n{card.detail}" if card.detail else ""
    how = f"`teamgraph board claim {card.id}`" if assignee.startswith("@") else f"task_claim(id={card.id})"
    text = f"Task {card.id} is ready for you, priority {card.priority}: {card.title}{detail}\nTake it with {how}."
    sender = card.creator if actor in ("", assignee) else actor
    request = inboxes.post(transaction, sender, assignee, text, kind="request")
    save(transaction, card.replace(request=request.id, since=transaction.now))
