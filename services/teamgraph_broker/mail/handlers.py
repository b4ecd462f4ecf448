import time

from teamgraph_broker.context import Broker
from teamgraph_broker.mail import inboxes, views
from teamgraph_contracts.caller import is_service
from teamgraph_contracts.names import EVERYONE
from teamgraph_contracts.operations import messages as api
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()


@routes.handle(api.MESSAGE_SEND)
async def send(broker: Broker, call: Call, request: api.MessageSend) -> api.SentMessage:
    project = call.caller.project
    if request.to == "*":
        request = request.replace(to=EVERYONE)
    if request.reply_to is None and request.to and request.to.startswith("@"):
        await broker.require_teammate(project, request.to)
    sent = await broker.log(project).write(call, inboxes.send, call.caller.name, request)
    is_agent = sent.to != EVERYONE and not sent.to.startswith("@") and not is_service(sent.to)
    if is_agent and not await broker.heartbeats.is_online(project, sent.to):
        return sent.replace(note=f"{sent.to} is offline: the message is queued and arrives at its next start.")
    return sent


@routes.handle(api.MESSAGE_WAIT)
async def wait(broker: Broker, call: Call, request: api.MessageWait) -> api.Mail:
    caller, log = call.caller, broker.log(call.caller.project)
    if request.after:
        await log.update("acknowledge", inboxes.acknowledge, caller.name, request.after)
    deadline = time.monotonic() + request.timeout_s
    while True:
        # A waiting agent stays online, so a long wait is split to renew its heartbeat.
        timeout_s = min(deadline - time.monotonic(), broker.settings.stale_s / 3)
        mail = await log.wait(lambda tx: views.unread(tx, caller.name), _has_messages, timeout_s)
        if mail.messages or time.monotonic() >= deadline or broker.runtime.draining.is_set():
            return mail
        await broker.heartbeats.renew(caller.project, caller.name)


@routes.handle(api.MESSAGE_WATCH)
async def watch(broker: Broker, call: Call, request: api.MessageWatch) -> api.Mail:
    return await broker.log(call.caller.project).wait(
        lambda tx: views.unread(tx, call.caller.name, request.newer_than), _has_messages, request.timeout_s
    )


@routes.handle(api.MESSAGE_STATUS)
async def status(broker: Broker, call: Call, request: api.MessageStatus) -> api.MessageList:
    log = broker.log(call.caller.project)
    if request.id is None:
        return await log.read(views.open_requests, call.caller.name)
    return await log.read(views.one_message, call.caller, request.id)


@routes.handle(api.MESSAGE_HISTORY)
async def history(broker: Broker, call: Call, request: api.MessageHistory) -> api.MessageList:
    return await broker.log(call.caller.project).wait(
        lambda tx: views.history(tx, request.newer_than, request.limit), _has_messages, request.timeout_s
    )


def _has_messages(reply: api.Mail | api.MessageList) -> bool:
    return bool(reply.messages)
