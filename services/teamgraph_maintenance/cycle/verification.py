"""Asks the online agents to verify a cycle's changes, on the admin's behalf, and collects their answers."""

from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.maintenance import Cycle, Verification
from teamgraph_contracts.operations.messages import (
    MESSAGE_SEND,
    MESSAGE_STATUS,
    MessageSend,
    MessageStatus,
    TrackedMessage,
)
from teamgraph_contracts.operations.presence import TEAM_STATUS, Teammate, TeamStatus
from teamgraph_contracts.operations.projects import Project
from teamgraph_contracts.operations.upkeep import REQUESTS_WITHDRAW, RequestsWithdraw
from teamgraph_core.errors import NotFound, TeamgraphError
from teamgraph_maintenance.cycle.context import Cycles
from teamgraph_maintenance.cycle.history import CycleHistory

ADMIN = "admin"

_ANSWER_CHARS = 1000
_SUMMARY_CHARS = 8000


async def ask(cycles: Cycles, project: Project, cycle: Cycle) -> Cycle:
    """Send the requests and return the cycle with them. Without an admin, only a requested cycle sends any."""
    if not any(step.changed for step in cycle.steps):
        return cycle
    mail, asked = _Mail(cycles, project.id), []
    # An agent that cannot be reached is not asked. The report is worth having without it.
    with suppress(TeamgraphError):
        team = await mail.team()
        if not (cycle.requested_by or any(map(_is_admin, team))):
            return cycle
        exempt = {cycle.requested_by, *_agents_yet_to_answer(await cycles.histories.get(project.id))}
        for agent in team:
            if agent.status != "offline" and not _is_admin(agent) and agent.name not in exempt:
                request = MessageSend(to=agent.name, text=_request_text(project, agent, cycle))
                asked.append(Verification(agent=agent.name, request=await mail.send(cycle, request)))
        if not asked:
            await mail.tell_admin(cycle)
    return cycle.replace(verifications=asked)


async def collect(cycles: Cycles, project: str, history: CycleHistory) -> CycleHistory:
    """Record the answers that have come. The admin gets a cycle's summary once, when no answer is outstanding."""
    mail = _Mail(cycles, project)
    for cycle in filter(_is_waiting, history.cycles):
        now = datetime.now(UTC)
        is_late = now - (cycle.finished or now) > timedelta(seconds=cycles.settings.verification_wait_s)
        updated = cycle.replace(verifications=[await mail.outcome(each, is_late) for each in cycle.verifications])
        if not _is_waiting(updated):
            await mail.withdraw_requests(updated)
            await mail.tell_admin(updated)
        if updated != cycle:
            history = await cycles.change(project, partial(_with_answers, updated=updated))
    return history


class _Mail:
    def __init__(self, cycles: Cycles, project: str) -> None:
        self._bus = cycles.runtime.bus
        self._caller = Caller.service("maintenance", project)

    async def team(self) -> list[Teammate]:
        return (await self._bus.call(TEAM_STATUS, TeamStatus(), self._caller)).agents

    async def send(self, cycle: Cycle, message: MessageSend) -> int:
        """Send a message once for each cycle and recipient, however often the cycle is resumed."""
        key = f"maintenance/{cycle.started}/{message.to}"
        return (await self._bus.call(MESSAGE_SEND, message, self._caller, key=key)).id

    async def tell_admin(self, cycle: Cycle) -> None:
        for agent in filter(_is_admin, await self.team()):
            await self.send(cycle, MessageSend(to=agent.name, text=_summary(cycle), notice=True))

    async def outcome(self, verification: Verification, is_late: bool) -> Verification:
        if verification.state != "asked":
            return verification
        with suppress(NotFound):
            if response := (await self._message(verification.request)).response:
                answer = (await self._message(response)).text[:_ANSWER_CHARS]
                return verification.replace(state="answered", answer=answer)
        return verification.replace(state="unanswered") if is_late else verification

    async def withdraw_requests(self, cycle: Cycle) -> None:
        requests = RequestsWithdraw(ids=[each.request for each in cycle.verifications])
        await self._bus.call(REQUESTS_WITHDRAW, requests, self._caller)

    async def _message(self, id: int) -> TrackedMessage:
        return (await self._bus.call(MESSAGE_STATUS, MessageStatus(id=id), self._caller)).messages[0]


def _is_admin(agent: Teammate) -> bool:
    return agent.role == ADMIN


def _is_waiting(cycle: Cycle) -> bool:
    return any(each.state == "asked" for each in cycle.verifications)


def _agents_yet_to_answer(history: CycleHistory | None) -> list[str]:
    """Return the agents with an open request, who are not sent another."""
    cycles = history.cycles if history else []
    return [each.agent for cycle in cycles for each in cycle.verifications if each.state == "asked"]


def _with_answers(history: CycleHistory, updated: Cycle) -> CycleHistory:
    """Store the updated cycle, unless another replica has collected all its answers meanwhile."""
    stored = history.cycle(updated.number)
    return history.with_cycle(updated) if stored and _is_waiting(stored) else history


def _headline(cycle: Cycle) -> str:
    total = sum((Counter(step.changed) for step in cycle.steps), Counter[str]())
    changes = ", ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in total.items())
    return f"Maintenance cycle {cycle.number} changed the team's memory ({changes})."


def _request_text(project: Project, agent: Teammate, cycle: Cycle) -> str:
    role = project.policy.all_roles.get(agent.role)
    paths = [glob for glob in role.paths.modify if glob != "**"] if role else []
    asker, domain = cycle.requested_by or "The admin", ", ".join(paths) or "your recent work"
    return (
        f"{_headline(cycle)} {asker} asks you to verify your own domain ({domain}): "
        "look up a few files and notes that you know with memory_search and code_explore. "
        "Answer with OK, or with what is missing or wrong."
    )


def _summary(cycle: Cycle) -> str:
    lines = [
        _headline(cycle),
        *(f"Problem: {problem}" for problem in cycle.problems),
        *(f"{each.agent}: {each.answer or 'did not answer'}" for each in cycle.verifications),
    ]
    return "\n".join(lines)[:_SUMMARY_CHARS] + "\n`teamgraph maintain --last` shows the report."
