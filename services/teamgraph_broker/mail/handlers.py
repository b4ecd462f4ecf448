"""Sending and receiving."""

import time

from teamgraph_broker.context import Broker
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes, views
from teamgraph_contracts.caller import is_service
from teamgraph_contracts.names import EVERYONE
from teamgraph_contracts.operations.messages import (
    MESSAGE_HISTORY,
    MESSAGE_SEND,
    MESSAGE_STATUS,
    MESSAGE_WAIT,
    MESSAGE_WATCH,
    Mail,
    MessageHistory,
    MessageList,
    MessageSend,
    MessageStatus,
    MessageWait,
    MessageWatch,
    SentMessage,
)
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()


@routes.handle(MESSAGE_SEND)
async def send(broker: Broker, call: Call, request: MessageSend) -> SentMessage:
    project = call.caller.project
    if request.to == "*":
        request = request.replace(to=EVERYONE)
    if request.reply_to is None and request.to and request.to.startswith("@"):
        await broker.require_teammate(project, request.to)

    def rule(transaction: Transaction) -> SentMessage:
        message = inboxes.send(transaction, call.caller.name, request)
        return SentMessage(id=message.id, to=message.to)

    sent = await broker.log(project).write(call, rule)
    is_agent = sent.to != EVERYONE and not sent.to.startswith("@") and not is_service(sent.to)
    if is_agent and not await broker.sightings.online(project, [sent.to]):
        return sent.replace(note=f"{sent.to} is offline: the message is queued and arrives at its next start.")
    return sent


@routes.handle(MESSAGE_WAIT)
async def wait(broker: Broker, call: Call, request: MessageWait) -> Mail:
    caller = call.caller
    log = broker.log(caller.project)
    if request.after:
        await log.update(
            "acknowledge", lambda transaction: inboxes.acknowledge(transaction, caller.name, request.after)
        )
    deadline = time.monotonic() + request.timeout_s
    while True:
        # Waiting is a sign of life, however long it lasts.
        stretch_s = min(deadline - time.monotonic(), broker.settings.stale_s / 3)
        mail = await log.wait(lambda transaction: views.mail(transaction, caller.name), _has_messages, stretch_s)
        if mail.messages or time.monotonic() >= deadline or broker.runtime.draining.is_set():
            return mail
        await broker.sightings.renew(caller.project, caller.name)


@routes.handle(MESSAGE_WATCH)
async def watch(broker: Broker, call: Call, request: MessageWatch) -> Mail:
    return await broker.log(call.caller.project).wait(
        lambda transaction: views.mail(transaction, call.caller.name, request.newer_than),
        _has_messages,
        request.timeout_s,
    )


@routes.handle(MESSAGE_STATUS)
async def status(broker: Broker, call: Call, request: MessageStatus) -> MessageList:
    log, id = broker.log(call.caller.project), request.id
    if id is None:
        return await log.read(lambda transaction: views.open_requests(transaction, call.caller.name))
    return await log.read(lambda transaction: views.one_message(transaction, call.caller, id))


@routes.handle(MESSAGE_HISTORY)
async def history(broker: Broker, call: Call, request: MessageHistory) -> MessageList:
    return await broker.log(call.caller.project).wait(
        lambda transaction: views.history(transaction, request.newer_than, request.limit),
        _has_messages,
        request.timeout_s,
    )


def _has_messages(reply: Mail | MessageList) -> bool:
    return bool(reply.messages)
