"""What readers see of the mail, within a budget."""

from typing import TypeVar

from teamgraph_broker.budget import within_budget
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail.inboxes import MESSAGES, SETTLED, UNANSWERED, UNREAD, find
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.names import EVERYONE
from teamgraph_contracts.operations.messages import Mail, Message, MessageList, MessageState, TrackedMessage
from teamgraph_core.errors import Forbidden
from teamgraph_core.excerpts import shortened

MessageT = TypeVar("MessageT", bound=Message)

_BUDGET_CHARACTERS = 36_000
_REMINDERS = 10
_OPEN_REQUESTS = 50
_PREVIEW_CHARACTERS = 200
_HISTORY_CHARACTERS = 4_000


def mail(transaction: Transaction, reader: str, newer_than: int = 0) -> Mail:
    """The oldest unread messages that fit, and a reminder of the latest requests left unanswered."""
    ids = [id for id in map(int, transaction.keys(UNREAD.of(reader))) if id > newer_than]
    messages = within_budget((find(transaction, id)[0] for id in ids), _BUDGET_CHARACTERS)
    unanswered = [find(transaction, int(id))[0] for id in transaction.keys(UNANSWERED.of(reader))[-_REMINDERS:]]
    return Mail(
        messages=messages,
        more=len(ids) - len(messages) or None,
        unanswered=[_shortened(message, _PREVIEW_CHARACTERS) for message in unanswered] or None,
    )


def one_message(transaction: Transaction, caller: Caller, id: int) -> MessageList:
    message = _tracked(transaction, id)
    if caller.kind == "agent" and caller.name not in (message.sender, message.to) and message.to != EVERYONE:
        raise Forbidden(f"Message {id} is neither from you nor for you.")
    return MessageList(messages=[message])


def open_requests(transaction: Transaction, name: str) -> MessageList:
    """The latest requests from or to someone that have no response yet."""
    unsettled = (
        _tracked(transaction, int(id)) for id in transaction.keys(MESSAGES) if not transaction.has(SETTLED, id)
    )
    mine = [each for each in unsettled if each.kind == "request" and name in (each.sender, each.to)]
    return MessageList(messages=[_shortened(message, _PREVIEW_CHARACTERS) for message in mine[-_OPEN_REQUESTS:]])


def history(transaction: Transaction, newer_than: int | None, limit: int) -> MessageList:
    ids = [id for id in map(int, transaction.keys(MESSAGES)) if id > (newer_than or 0)]
    page = ids[-limit:] if newer_than is None else ids[:limit]
    return MessageList(messages=[_shortened(_tracked(transaction, id), _HISTORY_CHARACTERS) for id in page])


def _tracked(transaction: Transaction, id: int) -> TrackedMessage:
    message, receipt = find(transaction, id)
    state: MessageState = "answered" if receipt.response else "stored" if receipt.unread_by else "read"
    if message.kind == "request" and not receipt.response and transaction.has(SETTLED, id):
        state = "closed"
    unread_by = receipt.unread_by if message.to == EVERYONE else None
    return TrackedMessage(**dict(message), state=state, unread_by=unread_by, response=receipt.response)


def _shortened(message: MessageT, characters: int) -> MessageT:
    return message.replace(text=shortened(message.text, characters))
