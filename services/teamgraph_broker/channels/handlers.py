from teamgraph_broker.channels import posts
from teamgraph_broker.context import Broker
from teamgraph_contracts.operations import channels as api
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()


@routes.handle(api.CHANNEL)
async def channel(broker: Broker, call: Call, request: api.ChannelCall) -> api.ChannelReply:
    log, caller, name = broker.log(call.caller.project), call.caller.name, request.name or posts.GENERAL
    if request.text:
        people = await broker.people() if "@" in request.text else []
        return await log.write(call, posts.post, caller, name, request.text, people)
    if request.name is None and request.after is None:
        return await log.read(posts.unread_counts, caller)
    return await log.write(call, posts.read, caller, name, request.after)
