"""Finds what waits for a person, and schedules the webhook calls about it."""

from datetime import datetime, timedelta

from teamgraph_broker.log.state import Table, Transaction
from teamgraph_broker.mail.inboxes import UNREAD, find
from teamgraph_broker.presence.roster import ROSTER
from teamgraph_contracts.models import Model

TIMEOUT_S = 5.0
_MAX_ATTEMPTS = 10
_BATCH_SIZE = 10


class Alert(Model):
    key: str
    to: str | None
    sender: str
    message: str


class Attempts(Model):
    """The backoff is kept in the log, so that it outlives a restart and all replicas share it."""

    since: datetime
    count: int = 0
    next: datetime | None = None
    """None once the alert is delivered or given up."""


ATTEMPTS = Table("webhook_attempts", Attempts)


def claim_due(tx: Transaction) -> list[tuple[Alert, Attempts]]:
    """Record an attempt for each alert that is due, which keeps other replicas from it until the attempt has failed."""
    pending = {alert.key: alert for alert in _pending(tx)}
    for key in tx.keys(ATTEMPTS):
        if key not in pending:
            tx.delete(ATTEMPTS, key)
    due: list[tuple[Alert, Attempts]] = []
    for key, alert in pending.items():
        known = tx.get(ATTEMPTS, key) or Attempts(since=tx.now, next=tx.now)
        if known.next and known.next <= tx.now and len(due) < _BATCH_SIZE:
            retry_at = tx.now + timedelta(seconds=TIMEOUT_S + 2**known.count)
            claimed = known.replace(count=known.count + 1, next=retry_at if known.count + 1 < _MAX_ATTEMPTS else None)
            tx.put(ATTEMPTS, key, claimed)
            due.append((alert, claimed))
    return due


def mark_delivered(tx: Transaction, key: str) -> None:
    if known := tx.get(ATTEMPTS, key):
        tx.put(ATTEMPTS, key, known.replace(next=None))


def _pending(tx: Transaction) -> list[Alert]:
    """Return an alert for each unread message to a person, and for each agent that waits at its own terminal."""
    messages = [find(tx, id) for name in tx.groups(UNREAD) if name.startswith("@") for id in tx.ids(UNREAD.of(name))]
    alerts = [Alert(key=f"message-{mail.id}", to=mail.to, sender=mail.sender, message=mail.text) for mail in messages]
    for agent in tx.all(ROSTER):
        if agent.status == "blocked":
            message = f"{agent.name} is waiting for a person{f': {agent.doing}' if agent.doing else '.'}"
            to = f"@{agent.person}" if agent.person else None
            alerts.append(Alert(key=f"blocked-{agent.name}", to=to, sender=agent.name, message=message))
    return alerts
