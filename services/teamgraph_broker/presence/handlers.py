"""Log on, log off, and who is there."""

from teamgraph_broker.context import Broker
from teamgraph_broker.presence import roster
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import Empty, NoArguments
from teamgraph_contracts.operations.presence import (
    AGENT_HEARTBEAT,
    AGENT_LOGOFF,
    AGENT_LOGON,
    AGENT_SEEN,
    TEAM_STATUS,
    AgentSeen,
    Team,
    Teammate,
    TeamStatus,
)
from teamgraph_core.errors import Invalid
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()


@routes.on(AGENT_SEEN)
async def note_sign_of_life(broker: Broker, fact: AgentSeen) -> None:
    await broker.sightings.record(fact.project, fact.agent, at=fact.at)


@routes.handle(AGENT_HEARTBEAT)
async def heartbeat(broker: Broker, call: Call, request: NoArguments) -> Empty:
    await _sight(broker, call.caller)
    return Empty()


@routes.handle(AGENT_LOGON)
async def log_on(broker: Broker, call: Call, request: NoArguments) -> Team:
    await _sight(broker, call.caller)
    return await _team(broker, call.caller)


@routes.handle(AGENT_LOGOFF)
async def log_off(broker: Broker, call: Call, request: NoArguments) -> Empty:
    await _sight(broker, call.caller, left=True)
    return Empty()


@routes.handle(TEAM_STATUS)
async def team_status(broker: Broker, call: Call, request: TeamStatus) -> Team:
    caller = call.caller
    status = request.status or ("busy" if request.doing else None)
    if status and caller.kind != "agent":
        raise Invalid("Only an agent has a status. Leave out status and doing to see the team.")
    if status and status != "offline":
        await broker.log(caller.project).update(
            TEAM_STATUS.name, lambda transaction: roster.set_status(transaction, caller.name, status, request.doing)
        )
    await _sight(broker, caller, left=status == "offline")
    return await _team(broker, caller)


async def _sight(broker: Broker, caller: Caller, *, left: bool = False) -> None:
    if caller.kind == "agent":
        await broker.sightings.record(caller.project, caller.name, left=left)


async def _team(broker: Broker, caller: Caller) -> Team:
    members = await broker.log(caller.project).read(lambda transaction: transaction.all(roster.ROSTER))
    sightings = await broker.sightings.of(caller.project, [member.name for member in members])
    agents = []
    for member in members:
        sighting = sightings[member.name]
        if broker.sightings.is_recent(sighting):
            agents.append(Teammate(name=member.name, role=member.role, status=member.status, doing=member.doing))
        else:
            last_seen = sighting.at.replace(microsecond=0) if sighting else None
            agents.append(Teammate(name=member.name, role=member.role, status="offline", last_seen=last_seen))
    return Team(you=caller.name, agents=agents)
