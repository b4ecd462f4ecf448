"""Retention, redaction of what is stored, and closing what a service asked in vain."""

import asyncio

from teamgraph_broker.context import Broker
from teamgraph_broker.log.state import REDACT_REPLIES, Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.upkeep import retention, secrets
from teamgraph_contracts.models import Empty
from teamgraph_contracts.operations.maintenance import Findings
from teamgraph_contracts.operations.upkeep import (
    HISTORY_EXPIRE,
    HISTORY_REDACT,
    REQUESTS_WITHDRAW,
    HistoryExpire,
    HistoryRedact,
    Page,
    RequestsWithdraw,
)
from teamgraph_core.redaction import redact_values
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()


@routes.handle(HISTORY_EXPIRE)
async def expire(broker: Broker, call: Call, request: HistoryExpire) -> Findings:
    def rule(transaction: Transaction) -> Findings:
        counts = {
            "messages": retention.forget_mail(transaction, request.before),
            "work_items": retention.forget_work(transaction, request.before),
        }
        return Findings(expired={name: count for name, count in counts.items() if count})

    return await broker.log(call.caller.project).write(call, rule)


@routes.handle(HISTORY_REDACT)
async def redact_history(broker: Broker, call: Call, request: HistoryRedact) -> Page:
    log = broker.log(call.caller.project)
    page = await log.write(call, lambda transaction: secrets.redact_page(log.state, transaction, request.after))
    if page.next is None:
        replies = dict(log.state.replies)
        if await asyncio.to_thread(redact_values, replies) != replies:
            # An entry is appended only if it changes a row.
            await log.update(REDACT_REPLIES, lambda transaction: transaction.next_id(REDACT_REPLIES))
        await log.compact(overwriting=secrets.holds_secret)
    return page


@routes.handle(REQUESTS_WITHDRAW)
async def withdraw(broker: Broker, call: Call, request: RequestsWithdraw) -> Empty:
    def rule(transaction: Transaction) -> Empty:
        for id in request.ids:
            inboxes.withdraw(transaction, id)
        if unread := transaction.keys(inboxes.UNREAD.of(call.caller.name)):
            inboxes.acknowledge(transaction, call.caller.name, int(unread[-1]))
        return Empty()

    return await broker.log(call.caller.project).write(call, rule)
