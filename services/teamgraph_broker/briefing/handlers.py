"""The broker's part of a hook's text, and the operation behind the stop hook."""

import asyncio

from teamgraph_broker.briefing import wording
from teamgraph_broker.context import Broker
from teamgraph_broker.mail.handlers import watch
from teamgraph_broker.overview.handlers import open_work
from teamgraph_broker.presence.handlers import log_on, team_status
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.hooks import (
    HOOK_STOP,
    TEAM_BRIEFING,
    BriefingEntry,
    HookBriefing,
    Introduction,
    StopReminder,
    StopRequest,
    TeamBriefingRequest,
    fit_briefing,
)
from teamgraph_contracts.operations.messages import MessageWatch
from teamgraph_contracts.operations.presence import TEAM_STATUS, AgentStatus, TeamStatus
from teamgraph_core.errors import Unavailable
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Broker]()


@routes.handle(TEAM_BRIEFING)
async def team_briefing(broker: Broker, call: Call, request: TeamBriefingRequest) -> HookBriefing:
    failure = None
    try:
        await _set_status(broker, call, request.status)
    except Unavailable as error:  # On a full disk, mail can still be read.
        failure = error.message
    mail = await watch(broker, call, MessageWatch(newer_than=0 if request.introduce else request.newer_than))
    entries = [BriefingEntry(heading=entry.heading, text=entry.text) for entry in request.deferred]
    introduction = None
    if request.introduce:
        project, team, work = await asyncio.gather(
            broker.directory.project(call.caller.project),
            log_on(broker, call, NoArguments()),
            open_work(broker, call, NoArguments()),
        )
        introduction = Introduction(caller=call.caller, project=project)
        entries += wording.identity(call.caller, project.policy, team.agents, sandboxed=request.sandboxed)
        entries += [*wording.open_work(work), *wording.waiting_mail(mail)]
    else:
        entries += wording.new_mail(mail, request.newer_than, skipped=request.fetched)
    briefing, left_out = fit_briefing(entries)
    return briefing.replace(
        deferred=left_out, newest_message=wording.newest_id(mail), introduction=introduction, failure=failure
    )


@routes.handle(HOOK_STOP)
async def stop(broker: Broker, call: Call, request: StopRequest) -> StopReminder:
    reminder = wording.stop_reminder(await watch(broker, call, MessageWatch()), request)
    if not reminder.text:
        await _set_status(broker, call, "idle")
    return reminder


async def _set_status(broker: Broker, call: Call, status: AgentStatus | None) -> None:
    """Set the status of an agent whose role has the toolset for that."""
    if status and call.caller.kind == "agent" and not call.caller.refusal(TEAM_STATUS):
        await team_status(broker, call, TeamStatus(status=status))
