"""The team's agents, and which of them are online."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from teamgraph_contracts.evidence import Tokens
from teamgraph_contracts.models import Empty, Model, NoArguments, Request
from teamgraph_contracts.operation import Event, Operation

AgentStatus = Literal["idle", "busy", "blocked", "offline"]
"""`blocked` means waiting for a person."""


class Teammate(Model):
    name: str
    role: str
    status: AgentStatus
    doing: str | None = None
    last_seen: datetime | None = None
    tokens: Tokens | None = None
    """What all of its sessions have used. Only a person is told."""


class Team(Model):
    you: str
    agents: list[Teammate]


class TeamStatus(Request):
    status: AgentStatus | None = None
    doing: str | None = Field(None, max_length=200)


class AgentSeen(Model):
    project: str
    agent: str
    at: datetime


AGENT_SEEN = Event("agent_seen", AgentSeen)

TEAM_STATUS = Operation(
    name="team_status",
    service="broker",
    description="Who is on the team, and who is idle, busy or offline. Give status to set your own.",
    request=TeamStatus,
    reply=Team,
    toolset="messages",
    writes=True,
    shows_life=False,  # Its handler decides, because one of the statuses is `offline`.
)

AGENT_LOGON = Operation(
    name="agent_logon",
    service="broker",
    description="Show as online, and get the roster.",
    request=NoArguments,
    reply=Team,
    writes=True,
)

AGENT_HEARTBEAT = Operation(
    name="agent_heartbeat",
    service="broker",
    description="Stay online through a silent job. Any other call does the same.",
    request=NoArguments,
    reply=Empty,
)

AGENT_LOGOFF = Operation(
    name="agent_logoff",
    service="broker",
    description="Show as offline now. Mail waits for the next start.",
    request=NoArguments,
    reply=Empty,
    writes=True,
    shows_life=False,
)
