from datetime import UTC, datetime

from teamgraph_broker.context import Broker
from teamgraph_broker.presence import roster
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import Empty, NoArguments
from teamgraph_contracts.operations import presence as api
from teamgraph_core.errors import Invalid
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()


@routes.on(api.AGENT_SEEN)
async def on_agent_seen(broker: Broker, event: api.AgentSeen) -> None:
    await broker.heartbeats.record(event.project, event.agent, at=event.at)


@routes.handle(api.AGENT_HEARTBEAT)
async def heartbeat(broker: Broker, call: Call, request: NoArguments) -> Empty:
    await _record_heartbeat(broker, call.caller)
    return Empty()


@routes.handle(api.AGENT_LOGON)
async def log_on(broker: Broker, call: Call, request: NoArguments) -> api.Team:
    await _record_heartbeat(broker, call.caller)
    return await _team(broker, call.caller)


@routes.handle(api.AGENT_LOGOFF)
async def log_off(broker: Broker, call: Call, request: NoArguments) -> Empty:
    await _record_heartbeat(broker, call.caller, left=True)
    return Empty()


@routes.handle(api.TEAM_STATUS)
async def team_status(broker: Broker, call: Call, request: api.TeamStatus) -> api.Team:
    caller = call.caller
    status = request.status or ("busy" if request.doing else None)
    if status and caller.kind != "agent":
        raise Invalid("Only an agent has a status. Leave out status and doing to see the team.")
    if status and status != "offline":
        log = broker.log(caller.project)
        await log.update(call.operation.name, roster.set_status, caller.name, status, request.doing)
    await _record_heartbeat(broker, caller, left=status == "offline")
    return await _team(broker, caller)


async def _record_heartbeat(broker: Broker, caller: Caller, *, left: bool = False) -> None:
    if caller.kind == "agent":
        await broker.heartbeats.record(caller.project, caller.name, left=left)


async def _team(broker: Broker, caller: Caller) -> api.Team:
    members = await broker.log(caller.project).read(lambda tx: tx.all(roster.ROSTER))
    heartbeats = await broker.heartbeats.latest(caller.project, [member.name for member in members])
    agents = []
    for member in members:
        latest = heartbeats.get(member.name)
        if latest and latest.is_online(datetime.now(UTC), broker.settings.stale_s):
            agent = api.Teammate(name=member.name, role=member.role, status=member.status, doing=member.doing)
        else:
            last_seen = latest.at.replace(microsecond=0) if latest else None
            agent = api.Teammate(name=member.name, role=member.role, status="offline", last_seen=last_seen)
        agents.append(agent.replace(tokens=member.tokens) if caller.kind == "person" else agent)
    return api.Team(you=caller.name, agents=agents)
