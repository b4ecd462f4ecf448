"""The `channel` operation."""

from teamgraph_broker.channels import posts
from teamgraph_broker.context import Broker
from teamgraph_broker.log.state import Transaction
from teamgraph_contracts.operations.channels import CHANNEL, ChannelCall, ChannelReply
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()


@routes.handle(CHANNEL)
async def channel(broker: Broker, call: Call, request: ChannelCall) -> ChannelReply:
    caller, name = call.caller.name, request.name or posts.GENERAL
    people = await broker.people() if "@" in (request.text or "") else []

    def rule(transaction: Transaction) -> ChannelReply:
        if request.text:
            return posts.post(transaction, caller, name, request.text, people)
        if request.name is None and request.after is None:
            return posts.unread_counts(transaction, caller)
        return posts.read(transaction, caller, name, request.after)

    return await broker.log(call.caller.project).write(call, rule)
