"""Chooses the agent that a step's request goes to."""

from teamgraph_broker.log.state import Transaction
from teamgraph_broker.presence.roster import ROSTER, Member, TeamState
from teamgraph_broker.workflow.records import EVENTS, RUNS, RunRecord
from teamgraph_contracts.policy.workflow import PERSON


def choose_recipient(tx: Transaction, run: RunRecord, role: str, team: TeamState) -> str:
    if role == PERSON:
        return run.person
    if role in run.assigned:
        return run.assigned[role]
    agents = [agent for agent in tx.all(ROSTER) if agent.role == role]
    if not agents:
        # An agent that is named after a role has that role, so the request waits for it under that name.
        return role
    return _least_busy(tx, run, role, agents, team) if run.verifies else _most_involved(tx, run, agents, team)


def other_runs(tx: Transaction, run: RunRecord) -> list[RunRecord]:
    return [other for other in tx.all(RUNS.open) if other.id != run.id]


def busy_agents(runs: list[RunRecord]) -> set[str]:
    """Return those that one of the runs waits for, or whose work on one is being verified."""
    return {name for run in runs for name in run.waiting_for} | {run.held.actor for run in runs if run.held}


def free_agents(tx: Transaction, team: TeamState) -> dict[str, str]:
    """Return the role of each agent that is online and idle, and has nothing to do for any run."""
    available = team.online - busy_agents(tx.all(RUNS.open))
    return {agent.name: agent.role for agent in tx.all(ROSTER) if agent.name in available and agent.status == "idle"}


def _least_busy(tx: Transaction, run: RunRecord, role: str, agents: list[Member], team: TeamState) -> str:
    """Keep to the agent that has the run, unless it has gone silent and another is online."""
    others = other_runs(tx, run)
    busy = busy_agents(others)
    reserved = {name for other in others for name in other.assigned.values()}
    involved = [name for other in others for name in other.agents.values()]

    def load(agent: Member) -> tuple[bool, bool, bool, bool, int]:
        name = agent.name
        return name in reserved, name not in team.online, name in busy, agent.status != "idle", involved.count(name)

    best = min(agents, key=load).name
    earlier = run.agents.get(role)
    if earlier in [agent.name for agent in agents] and not (earlier in team.expired and best in team.online):
        return run.agents[role]
    return best


def _most_involved(tx: Transaction, run: RunRecord, agents: list[Member], team: TeamState) -> str:
    """Prefer an agent that is online, then one that has worked on the run, then one that is idle."""
    involved = {event.actor for event in tx.all(EVENTS.of(run.id))}

    def rank(agent: Member) -> tuple[bool, bool, bool]:
        return agent.name not in team.online, agent.name not in involved, agent.status != "idle"

    return min(agents, key=rank).name
