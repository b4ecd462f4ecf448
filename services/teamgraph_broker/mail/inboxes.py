"""The rules of mail. Other features call `post` inside their own transactions, so their mail is never lost."""

from datetime import datetime

from teamgraph_broker.log.state import Table, Transaction
from teamgraph_broker.presence.roster import ROSTER, find_member
from teamgraph_contracts.models import Empty, Model
from teamgraph_contracts.names import EVERYONE
from teamgraph_contracts.operations.messages import Message, MessageKind, MessageSend, SentMessage
from teamgraph_core.errors import Busy, Conflict, Forbidden, Invalid, NotFound

MAX_UNREAD = 10_000
MAX_UNANSWERED = 1_000
"""Beyond this, an agent's oldest acknowledged request is closed."""
MAX_SETTLED = 2_000
WORKFLOW, DEBATE = "teamgraph:workflow", "teamgraph:debate"
_ANSWERED_BY_TOOL = {WORKFLOW: "workflow", DEBATE: "debate"}
_COUNTER = "message"


class Receipt(Model):
    unread_by: list[str]
    response: int | None = None


MESSAGES = Table("messages", Message)
RECEIPTS = Table("receipts", Receipt)
UNREAD = Table("unread", Empty)
"""For each recipient, the ids that it has not acknowledged."""
UNANSWERED = Table("unanswered", Empty)
"""For each recipient, the requests that it has acknowledged and not answered."""
SETTLED = Table("settled", Empty)
"""Messages that need nothing more, kept as history."""


def send(tx: Transaction, sender: str, request: MessageSend) -> SentMessage:
    """Carry out `message_send`. The handler must have checked a person's address."""
    if request.reply_to is not None:
        return _respond(tx, sender, request, find(tx, request.reply_to))
    if not request.to:
        raise Invalid("Say who it is for: give `to`, or `reply_to` with the id of a request.")
    if request.to != EVERYONE and not request.to.startswith("@"):
        find_member(tx, request.to)
    if tx.count(UNREAD.of(request.to)) >= MAX_UNREAD:
        raise Busy(f"{request.to} has {MAX_UNREAD:,} unread messages, which is the limit. Nothing was sent.")
    return post(tx, sender, request.to, request.text, kind="notice" if request.notice else "request", file=request.file)


def post(
    tx: Transaction,
    sender: str,
    to: str,
    text: str,
    *,
    kind: MessageKind = "notice",
    file: str | None = None,
    reply_to: int | None = None,
) -> SentMessage:
    """Store a message in the inbox of `to`, or as a notice in that of every agent but the sender."""
    id, recipients = tx.next_id(_COUNTER), [to]
    if to == EVERYONE:
        kind = "notice"
        # An abandoned inbox must neither grow for ever nor stop a broadcast to the rest.
        recipients = [name for name in tx.keys(ROSTER) if name != sender and tx.count(UNREAD.of(name)) < MAX_UNREAD]
    message = Message(
        id=id, kind=kind, sender=sender, to=to, text=text, time=tx.timestamp, reply_to=reply_to, file=file
    )
    tx.put(MESSAGES, id, message)
    tx.put(RECEIPTS, id, Receipt(unread_by=recipients))
    for recipient in recipients:
        tx.put(UNREAD.of(recipient), id, Empty())
    if not recipients:
        _settle(tx, id)
    return SentMessage(id=id, to=to)


def acknowledge(tx: Transaction, reader: str, up_to: int) -> None:
    """Mark the reader's mail as read, up to an id that it received."""
    ids = [id for id in tx.ids(UNREAD.of(reader)) if id <= up_to]
    last = tx.get(MESSAGES, up_to)
    # Acknowledging up to an id from elsewhere, such as one's own last message, would drop mail that was never seen.
    is_foreign = last is not None and last.to != reader and (last.to != EVERYONE or last.sender == reader)
    if up_to > tx.last_id(_COUNTER) or (ids and is_foreign):
        raise Invalid(f"after: you did not receive message {up_to}. Pass the last id that message_wait gave you.")
    for id in ids:
        _mark_read(tx, reader, id)


def withdraw(tx: Transaction, id: int) -> None:
    """Close a request that needs no response any more, because its work was done or cancelled another way."""
    message = tx.get(MESSAGES, id)
    if message and message.kind == "request" and not tx.has(SETTLED, id):
        _close_request(tx, message, response=None)


def close_inbox(tx: Transaction, reader: str) -> list[Message]:
    """Settle all the mail of someone who will read no more, and return the requests that go unanswered."""
    for id in tx.ids(UNREAD.of(reader)):
        _mark_read(tx, reader, id)
    requests = [find(tx, id) for id in tx.ids(UNANSWERED.of(reader))]
    for request in requests:
        withdraw(tx, request.id)
    return requests


def find(tx: Transaction, id: int) -> Message:
    message = tx.get(MESSAGES, id)
    if message is None:
        existed = 0 < id <= tx.last_id(_COUNTER)
        raise NotFound(f"Message {id} is settled and no longer kept." if existed else f"There is no message {id}.")
    return message


def receipt_of(tx: Transaction, message: Message) -> Receipt:
    return tx.get(RECEIPTS, message.id) or Receipt(unread_by=[])


def delete_settled_before(tx: Transaction, cutoff: datetime) -> int:
    """Return how many messages were deleted."""
    old = [id for id in tx.ids(SETTLED) if find(tx, id).time < cutoff]
    for id in old:
        _delete(tx, id)
    return len(old)


def _respond(tx: Transaction, sender: str, request: MessageSend, asked: Message) -> SentMessage:
    if asked.kind != "request":
        raise Invalid(f"Message {asked.id} is a {asked.kind}, which takes no answer. For more, send a new request.")
    if asked.to != sender:
        raise Forbidden(f"Request {asked.id} was sent to {asked.to}, who alone can answer it.")
    if tool := _ANSWERED_BY_TOOL.get(asked.sender):
        raise Invalid(f"Request {asked.id} is answered with the `{tool}` tool, as its text says, and not by mail.")
    if request.to and request.to != asked.sender:
        raise Invalid(f"The response to request {asked.id} goes to {asked.sender}, who sent it, not to {request.to}.")
    if earlier := receipt_of(tx, asked).response:
        raise Conflict(f"Request {asked.id} has its one response already, in message {earlier}.")
    response = post(tx, sender, asked.sender, request.text, kind="response", file=request.file, reply_to=asked.id)
    _close_request(tx, asked, response=response.id)
    return response


def _close_request(tx: Transaction, request: Message, response: int | None) -> None:
    if tx.has(MESSAGES, request.id):
        tx.delete(UNREAD.of(request.to), request.id)
        tx.delete(UNANSWERED.of(request.to), request.id)
        tx.put(RECEIPTS, request.id, Receipt(unread_by=[], response=response))
        _settle(tx, request.id)


def _mark_read(tx: Transaction, reader: str, id: int) -> None:
    message = find(tx, id)
    receipt = receipt_of(tx, message)
    unread_by = [name for name in receipt.unread_by if name != reader]
    tx.delete(UNREAD.of(reader), id)
    tx.put(RECEIPTS, id, receipt.replace(unread_by=unread_by))
    if message.kind == "request":
        tx.put(UNANSWERED.of(reader), id, Empty())
        if tx.count(UNANSWERED.of(reader)) > MAX_UNANSWERED:
            withdraw(tx, tx.oldest_id(UNANSWERED.of(reader)))
    elif not unread_by:
        _settle(tx, id)


def _settle(tx: Transaction, id: int) -> None:
    tx.put(SETTLED, id, Empty())
    if tx.count(SETTLED) > MAX_SETTLED:
        _delete(tx, tx.oldest_id(SETTLED))


def _delete(tx: Transaction, id: int) -> None:
    for table in (MESSAGES, RECEIPTS, SETTLED):
        tx.delete(table, id)
