"""Builds the replies that show mail, each within a size budget."""

from typing import TypeVar

from teamgraph_broker.budget import within_budget
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail.inboxes import MESSAGES, SETTLED, UNANSWERED, UNREAD, find, receipt_of
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.names import EVERYONE
from teamgraph_contracts.operations.messages import Mail, Message, MessageList, MessageState, TrackedMessage
from teamgraph_core.errors import Forbidden
from teamgraph_core.excerpts import shortened

MessageT = TypeVar("MessageT", bound=Message)

_BUDGET_CHARACTERS = 36_000
_MAX_REMINDERS = 10
_MAX_OPEN_REQUESTS = 50
_PREVIEW_CHARACTERS = 200
_HISTORY_CHARACTERS = 4_000


def unread(tx: Transaction, reader: str, newer_than: int = 0) -> Mail:
    """Return the oldest unread messages that fit, with a reminder of the latest unanswered requests."""
    ids = [id for id in tx.ids(UNREAD.of(reader)) if id > newer_than]
    messages = within_budget((find(tx, id) for id in ids), lambda message: message.text, _BUDGET_CHARACTERS)
    unanswered = [_preview(find(tx, id)) for id in tx.ids(UNANSWERED.of(reader))[-_MAX_REMINDERS:]]
    return Mail(messages=messages, more=len(ids) - len(messages) or None, unanswered=unanswered or None)


def one_message(tx: Transaction, caller: Caller, id: int) -> MessageList:
    message = _tracked(tx, id)
    if caller.kind == "agent" and caller.name not in (message.sender, message.to) and message.to != EVERYONE:
        raise Forbidden(f"Message {id} is neither from you nor for you.")
    return MessageList(messages=[message])


def open_requests(tx: Transaction, name: str) -> MessageList:
    """Return the latest requests from or to someone that have no response yet."""
    unsettled = (_tracked(tx, id) for id in tx.ids(MESSAGES) if not tx.has(SETTLED, id))
    mine = [message for message in unsettled if message.kind == "request" and name in (message.sender, message.to)]
    return MessageList(messages=[_preview(message) for message in mine[-_MAX_OPEN_REQUESTS:]])


def history(tx: Transaction, newer_than: int | None, limit: int) -> MessageList:
    ids = [id for id in tx.ids(MESSAGES) if id > (newer_than or 0)]
    page = ids[-limit:] if newer_than is None else ids[:limit]
    return MessageList(messages=[_preview(_tracked(tx, id), _HISTORY_CHARACTERS) for id in page])


def _tracked(tx: Transaction, id: int) -> TrackedMessage:
    message = find(tx, id)
    receipt = receipt_of(tx, message)
    state: MessageState = "stored" if receipt.unread_by else "read"
    if receipt.response:
        state = "answered"
    elif message.kind == "request" and tx.has(SETTLED, id):
        state = "closed"
    unread_by = receipt.unread_by if message.to == EVERYONE else None
    return TrackedMessage(**dict(message), state=state, unread_by=unread_by, response=receipt.response)


def _preview(message: MessageT, characters: int = _PREVIEW_CHARACTERS) -> MessageT:
    return message.replace(text=shortened(message.text, characters))
