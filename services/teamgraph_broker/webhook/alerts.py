"""What waits for a person, and which of it the webhook has yet to be told."""

from datetime import datetime, timedelta

from teamgraph_broker.log.state import Table, Transaction
from teamgraph_broker.mail.inboxes import UNREAD, find
from teamgraph_broker.presence.roster import ROSTER
from teamgraph_contracts.models import Model

TIMEOUT_S = 5.0
_MOST_ATTEMPTS = 10
_AT_ONCE = 10


class Alert(Model):
    key: str
    to: str | None
    sender: str
    message: str


class Attempts(Model):
    since: datetime
    count: int = 0
    next: datetime | None = None
    """None once it is delivered or given up."""


ATTEMPTS = Table("webhook_attempts", Attempts)


def take_due(transaction: Transaction) -> list[tuple[Alert, Attempts]]:
    """Book an attempt for each alert that is due. The booking keeps other replicas from it until it has failed."""
    waiting = _waiting(transaction)
    for key in transaction.keys(ATTEMPTS):
        if key not in waiting:
            transaction.delete(ATTEMPTS, key)
    due: list[tuple[Alert, Attempts]] = []
    for key, alert in waiting.items():
        known = transaction.get(ATTEMPTS, key) or Attempts(since=transaction.now, next=transaction.now)
        if known.next and known.next <= transaction.now and len(due) < _AT_ONCE:
            again = transaction.now + timedelta(seconds=TIMEOUT_S + 2**known.count)
            booked = known.replace(count=known.count + 1, next=again if known.count + 1 < _MOST_ATTEMPTS else None)
            transaction.put(ATTEMPTS, key, booked)
            due.append((alert, booked))
    return due


def mark_delivered(transaction: Transaction, key: str) -> None:
    if known := transaction.get(ATTEMPTS, key):
        transaction.put(ATTEMPTS, key, known.replace(next=None))


def _waiting(transaction: Transaction) -> dict[str, Alert]:
    """Whatever needs a person is mailed to them, except an agent that has stopped to ask at its own terminal."""
    people = [name for name in transaction.groups(UNREAD) if name.startswith("@")]
    mail = [find(transaction, int(id))[0] for name in people for id in transaction.keys(UNREAD.of(name))]
    alerts = [Alert(key=f"message-{each.id}", to=each.to, sender=each.sender, message=each.text) for each in mail]
    for agent in transaction.all(ROSTER):
        if agent.status == "blocked":
            message = f"{agent.name} is waiting for a person{f': {agent.doing}' if agent.doing else '.'}"
            to = agent.person and f"@{agent.person}"
            alerts.append(Alert(key=f"blocked-{agent.name}", to=to, sender=agent.name, message=message))
    return {alert.key: alert for alert in alerts}
