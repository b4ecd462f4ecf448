"""Retention, and closing what a service asked in vain."""

from datetime import datetime

from teamgraph_broker.clock.history import forget_before
from teamgraph_broker.context import Broker
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_contracts.models import Empty
from teamgraph_contracts.operations.maintenance import Findings
from teamgraph_contracts.operations.upkeep import HISTORY_EXPIRE, REQUESTS_WITHDRAW, HistoryExpire, RequestsWithdraw
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()


@routes.handle(HISTORY_EXPIRE)
async def expire(broker: Broker, call: Call, request: HistoryExpire) -> Findings:
    def rule(transaction: Transaction) -> Findings:
        counts = {
            "messages": _forget_mail(transaction, request.before),
            "work_items": forget_before(transaction, request.before),
        }
        return Findings(expired={name: count for name, count in counts.items() if count})

    return await broker.log(call.caller.project).write(call, rule)


@routes.handle(REQUESTS_WITHDRAW)
async def withdraw(broker: Broker, call: Call, request: RequestsWithdraw) -> Empty:
    def rule(transaction: Transaction) -> Empty:
        for id in request.ids:
            inboxes.withdraw(transaction, id)
        if unread := transaction.keys(inboxes.UNREAD.of(call.caller.name)):
            inboxes.acknowledge(transaction, call.caller.name, int(unread[-1]))
        return Empty()

    return await broker.log(call.caller.project).write(call, rule)


def _forget_mail(transaction: Transaction, before: datetime) -> int:
    settled = (inboxes.find(transaction, int(id))[0] for id in transaction.keys(inboxes.SETTLED))
    old = [message for message in settled if message.time < before]
    for message in old:
        inboxes.forget(transaction, message.id)
    return len(old)
