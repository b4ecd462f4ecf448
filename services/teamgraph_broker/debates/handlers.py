from teamgraph_broker.context import Broker
from teamgraph_broker.debates import actions, views
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.outbox.delivery import try_deliver
from teamgraph_contracts.operations import debates as api
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()


@routes.handle(api.DEBATE)
async def debate(broker: Broker, call: Call, request: api.DebateCall) -> api.Debates:
    caller, log = call.caller, broker.log(call.caller.project)
    await broker.require_teammate(caller.project, request.judge)
    if request.action == "show":
        return await log.read(views.show, caller, request.id)
    reply = await log.write(call, lambda tx: api.Debates(debates=[views.summary(actions.act(tx, caller, request))]))
    outbox_key = actions.outbox_key(reply.debates[0].id)
    if request.action == "verdict" and not await try_deliver(broker.runtime.bus, log, outbox_key):
        return reply.replace(pending="The verdict is stored. It becomes a decision as soon as memory answers.")
    return reply


@routes.handle(api.DEBATE_LIST)
async def list_debates(broker: Broker, call: Call, request: api.DebateList) -> api.Debates:
    return await broker.log(call.caller.project).read(views.latest, request.limit)


@routes.handle(api.DEBATE_APPOINT)
async def appoint(broker: Broker, call: Call, request: api.DebateAppoint) -> api.Debates:
    def rule(tx: Transaction) -> api.Debates:
        return api.Debates(debates=[views.summary(actions.appoint(tx, request.id, request.judge))])

    await broker.require_teammate(call.caller.project, request.judge)
    return await broker.log(call.caller.project).write(call, rule)
