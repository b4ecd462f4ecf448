"""The rules of mail. Other features call `post` inside their own transactions, so their mail is never lost."""

from teamgraph_broker.log.state import Table, Transaction
from teamgraph_broker.presence.roster import ROSTER, member
from teamgraph_contracts.models import Empty, Model
from teamgraph_contracts.names import EVERYONE
from teamgraph_contracts.operations.messages import Message, MessageKind, MessageSend
from teamgraph_core.errors import Busy, Conflict, Forbidden, Invalid, NotFound

MOST_UNREAD = 10_000
MOST_UNANSWERED = 1_000
"""Beyond this, an agent's oldest acknowledged request lapses."""
SETTLED_KEPT = 2_000
WORKFLOW, DEBATE = "teamgraph:workflow", "teamgraph:debate"
_ANSWERED_BY_TOOL = {WORKFLOW: "workflow", DEBATE: "debate"}


class Receipt(Model):
    unread_by: list[str]
    response: int | None = None


COUNTER = "message"
MESSAGES = Table("messages", Message)
RECEIPTS = Table("receipts", Receipt)
UNREAD = Table("unread", Empty)
"""For each recipient, the ids that it has not acknowledged."""
UNANSWERED = Table("unanswered", Empty)
"""For each recipient, the requests that it has acknowledged and not answered."""
SETTLED = Table("settled", Empty)
"""Messages that need nothing more, kept as history."""


def send(transaction: Transaction, sender: str, request: MessageSend) -> Message:
    """What `message_send` does. A person's address must have been checked."""
    if request.reply_to is not None:
        return _respond(transaction, sender, request, request.reply_to)
    if not request.to:
        raise Invalid("Say who it is for: give `to`, or `reply_to` with the id of a request.")
    if request.to != EVERYONE and not request.to.startswith("@"):
        member(transaction, request.to)
    if transaction.count(UNREAD.of(request.to)) >= MOST_UNREAD:
        raise Busy(f"{request.to} has {MOST_UNREAD:,} unread messages, which is the limit. Nothing was sent.")
    kind: MessageKind = "notice" if request.notice else "request"
    return post(transaction, sender, request.to, request.text, kind=kind, file=request.file)


def post(
    transaction: Transaction,
    sender: str,
    to: str,
    text: str,
    *,
    kind: MessageKind = "notice",
    file: str | None = None,
    reply_to: int | None = None,
) -> Message:
    """Store a message in the inbox of `to`, or as a notice in that of every agent but the sender."""
    message = Message(
        id=transaction.next_id(COUNTER),
        kind="notice" if to == EVERYONE else kind,
        sender=sender,
        to=to,
        text=text,
        time=transaction.now.replace(microsecond=0),
        reply_to=reply_to,
        file=file,
    )
    recipients = _everyone_but(transaction, sender) if to == EVERYONE else [to]
    transaction.put(MESSAGES, message.id, message)
    transaction.put(RECEIPTS, message.id, Receipt(unread_by=recipients))
    for recipient in recipients:
        transaction.put(UNREAD.of(recipient), message.id, Empty())
    if not recipients:
        _settle(transaction, message.id)
    return message


def acknowledge(transaction: Transaction, reader: str, up_to: int) -> None:
    """Mark the reader's mail as read, up to an id that it received."""
    ids = [id for id in map(int, transaction.keys(UNREAD.of(reader))) if id <= up_to]
    last = transaction.get(MESSAGES, up_to)
    # Acknowledging up to an id from elsewhere, such as one's own last message, would drop mail that was never seen.
    is_foreign = last is not None and last.to != reader and (last.to != EVERYONE or last.sender == reader)
    if up_to > transaction.last_id(COUNTER) or (ids and is_foreign):
        raise Invalid(f"after: you did not receive message {up_to}. Pass the last id that message_wait gave you.")
    for id in ids:
        _mark_read(transaction, reader, id)


def withdraw(transaction: Transaction, id: int) -> None:
    """Close a request that needs no response any more, because its work was done or cancelled another way."""
    message = transaction.get(MESSAGES, id)
    if message and message.kind == "request" and not transaction.has(SETTLED, id):
        _close(transaction, message, response=None)


def close_inbox(transaction: Transaction, reader: str) -> list[Message]:
    """Settle all the mail of someone who will read no more, and return the requests that go unanswered."""
    for id in transaction.keys(UNREAD.of(reader)):
        _mark_read(transaction, reader, int(id))
    requests = [find(transaction, int(id))[0] for id in transaction.keys(UNANSWERED.of(reader))]
    for request in requests:
        withdraw(transaction, request.id)
    return requests


def find(transaction: Transaction, id: int) -> tuple[Message, Receipt]:
    """Raises NotFound."""
    message, receipt = transaction.get(MESSAGES, id), transaction.get(RECEIPTS, id)
    if message is None or receipt is None:
        expired = 0 < id <= transaction.last_id(COUNTER)
        raise NotFound(f"Message {id} is settled and no longer kept." if expired else f"There is no message {id}.")
    return message, receipt


def forget(transaction: Transaction, settled_id: int | str) -> None:
    for table in (MESSAGES, RECEIPTS, SETTLED):
        transaction.delete(table, settled_id)


def _respond(transaction: Transaction, sender: str, request: MessageSend, request_id: int) -> Message:
    asked, receipt = find(transaction, request_id)
    if asked.kind != "request":
        raise Invalid(f"Message {asked.id} is a {asked.kind}, which takes no answer. For more, send a new request.")
    if asked.to != sender:
        raise Forbidden(f"Request {asked.id} was sent to {asked.to}, who alone can answer it.")
    if tool := _ANSWERED_BY_TOOL.get(asked.sender):
        raise Invalid(f"Request {asked.id} is answered with the `{tool}` tool, as its text says, and not by mail.")
    if request.to and request.to != asked.sender:
        raise Invalid(f"The response to request {asked.id} goes to {asked.sender}, who sent it, not to {request.to}.")
    if receipt.response is not None:
        raise Conflict(f"Request {asked.id} has its one response already, in message {receipt.response}.")
    response = post(
        transaction, sender, asked.sender, request.text, kind="response", file=request.file, reply_to=asked.id
    )
    _close(transaction, asked, response=response.id)
    return response


def _close(transaction: Transaction, request: Message, response: int | None) -> None:
    if transaction.has(MESSAGES, request.id):
        transaction.delete(UNREAD.of(request.to), request.id)
        transaction.delete(UNANSWERED.of(request.to), request.id)
        transaction.put(RECEIPTS, request.id, Receipt(unread_by=[], response=response))
        _settle(transaction, request.id)


def _mark_read(transaction: Transaction, reader: str, id: int) -> None:
    message, receipt = find(transaction, id)
    unread_by = [name for name in receipt.unread_by if name != reader]
    transaction.delete(UNREAD.of(reader), id)
    transaction.put(RECEIPTS, id, receipt.replace(unread_by=unread_by))
    if message.kind == "request":
        transaction.put(UNANSWERED.of(reader), id, Empty())
        if transaction.count(UNANSWERED.of(reader)) > MOST_UNANSWERED:
            withdraw(transaction, int(transaction.first_key(UNANSWERED.of(reader)) or 0))
    elif not unread_by:
        _settle(transaction, id)


def _settle(transaction: Transaction, id: int) -> None:
    transaction.put(SETTLED, id, Empty())
    if transaction.count(SETTLED) > SETTLED_KEPT:
        forget(transaction, transaction.first_key(SETTLED) or 0)


def _everyone_but(transaction: Transaction, sender: str) -> list[str]:
    # An abandoned inbox must neither grow for ever nor stop a broadcast to the rest.
    names = transaction.keys(ROSTER)
    return [name for name in names if name != sender and transaction.count(UNREAD.of(name)) < MOST_UNREAD]
