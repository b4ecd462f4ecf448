import asyncio

from teamgraph_broker.context import Broker
from teamgraph_broker.log.state import REDACT_REPLIES, Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.upkeep import retention, secrets
from teamgraph_contracts.models import Empty
from teamgraph_contracts.operations import upkeep as api
from teamgraph_contracts.operations.maintenance import Findings
from teamgraph_core.redaction import redact_values
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()


@routes.handle(api.HISTORY_EXPIRE)
async def expire(broker: Broker, call: Call, request: api.HistoryExpire) -> Findings:
    return await broker.log(call.caller.project).write(call, retention.delete_history_before, request.before)


@routes.handle(api.HISTORY_REDACT)
async def redact_history(broker: Broker, call: Call, request: api.HistoryRedact) -> api.Page:
    log = broker.log(call.caller.project)
    page = await log.write(call, lambda tx: secrets.redact_page(log.state, tx, request.after))
    if page.next is None:
        replies = dict(log.state.replies)
        if await asyncio.to_thread(redact_values, replies) != replies:
            # An entry is appended only if it changes a row.
            await log.update(REDACT_REPLIES, Transaction.next_id, REDACT_REPLIES)
        await log.compact(overwriting=secrets.holds_secret)
    return page


@routes.handle(api.REQUESTS_WITHDRAW)
async def withdraw(broker: Broker, call: Call, request: api.RequestsWithdraw) -> Empty:
    def rule(tx: Transaction) -> Empty:
        for id in request.ids:
            inboxes.withdraw(tx, id)
        if unread := tx.ids(inboxes.UNREAD.of(call.caller.name)):
            inboxes.acknowledge(tx, call.caller.name, unread[-1])
        return Empty()

    return await broker.log(call.caller.project).write(call, rule)
