"""The operations on debates."""

from teamgraph_broker.context import Broker
from teamgraph_broker.debates import moves, views
from teamgraph_broker.debates.records import DEBATES
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.outbox.delivery import hurry
from teamgraph_contracts.operations.debates import (
    DEBATE,
    DEBATE_APPOINT,
    DEBATE_LIST,
    DebateAppoint,
    DebateCall,
    DebateList,
    Debates,
)
from teamgraph_core.errors import Invalid
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()

_SHOWN = 10
_MOVES = {
    "propose": moves.propose,
    "critique": moves.critique,
    "revise": moves.revise,
    "pass": moves.pass_turn,
    "verdict": moves.decide,
    "cancel": moves.cancel,
}


@routes.handle(DEBATE)
async def debate(broker: Broker, call: Call, request: DebateCall) -> Debates:
    caller, id = call.caller, request.id

    def rule(transaction: Transaction) -> Debates:
        if request.action == "open":
            return Debates(debates=[views.in_brief(moves.open_debate(transaction, caller, request))])
        if request.action == "show" and id is None:
            return views.latest(transaction, _SHOWN)
        if id is None:
            raise Invalid(f"id: say which debate to {request.action} in. With no arguments, debate lists them.")
        if request.action == "show":
            return Debates(debates=[views.in_full(transaction, caller, DEBATES.find(transaction, id))])
        floor = _MOVES[request.action](transaction, caller, moves.running(transaction, id), request)
        return Debates(debates=[views.in_brief(floor)])

    await broker.require_teammate(caller.project, request.judge)
    reply = await broker.log(caller.project).write(call, rule)
    if request.action == "verdict" and not await hurry(broker, caller.project, moves.parcel_name(reply.debates[0].id)):
        return reply.replace(pending="The verdict is stored. It becomes a decision as soon as memory answers.")
    return reply


@routes.handle(DEBATE_LIST)
async def list_debates(broker: Broker, call: Call, request: DebateList) -> Debates:
    return await broker.log(call.caller.project).read(lambda transaction: views.latest(transaction, request.limit))


@routes.handle(DEBATE_APPOINT)
async def appoint(broker: Broker, call: Call, request: DebateAppoint) -> Debates:
    def rule(transaction: Transaction) -> Debates:
        floor = moves.appoint(transaction, moves.running(transaction, request.id), request.judge)
        return Debates(debates=[views.in_brief(floor)])

    await broker.require_teammate(call.caller.project, request.judge)
    return await broker.log(call.caller.project).write(call, rule)
