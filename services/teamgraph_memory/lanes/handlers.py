"""The operation that names the lanes which know most about a text."""

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.notes import MEMORY_ROUTE, MemoryRoute, Route, Routing
from teamgraph_contracts.operations.presence import TEAM_STATUS, Teammate, TeamStatus
from teamgraph_contracts.policy.document import Policy
from teamgraph_contracts.policy.lanes import private_lane
from teamgraph_memory.context import Memory
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()

_MAX_ROUTES = 5


@routes.handle(MEMORY_ROUTE)
async def route(memory: Memory, call: Call, request: MemoryRoute) -> Routing:
    project = call.caller.project
    policy = await memory.runtime.directory.policy(project)
    team = await memory.runtime.bus.call(TEAM_STATUS, TeamStatus(), Caller.service("memory", project))
    writers = _writers_by_lane(policy, team.agents)
    fits = await memory.search.lane_fits(request.text, project, list(writers))
    best = sorted(fits, key=lambda lane: -fits[lane])[:_MAX_ROUTES]
    # The fit is rounded, so that it cannot be used to guess a lane's contents word by word.
    shown = [Route(lane=lane, fit=round(fits[lane], 1), agents=writers[lane]) for lane in best]
    return Routing(routes=[each for each in shown if each.fit > 0])


def _writers_by_lane(policy: Policy, agents: list[Teammate]) -> dict[str, list[str]]:
    """Return every lane with the agents that may write it."""
    writers: dict[str, list[str]] = {lane: [] for lane in policy.lanes}
    for agent in agents:
        granted = policy.lane_grants(agent.role).write if agent.role in policy.all_roles else None
        for lane in (*(lane for lane in granted or () if lane in policy.lanes), private_lane(agent.name)):
            writers.setdefault(lane, []).append(agent.name)
    return writers
