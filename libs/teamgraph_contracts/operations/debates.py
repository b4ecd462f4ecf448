"""Debates: proposals, critiques, revisions and a verdict."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from teamgraph_contracts.models import ActionRequest, Model, Request
from teamgraph_contracts.names import AgentName, CommaSeparated, Text
from teamgraph_contracts.operation import Access, Operation

Phase = Literal["proposing", "critiquing", "revising", "judging", "decided", "cancelled"]


class Argument(Model):
    id: int
    kind: Literal["proposal", "critique", "revision"]
    round: int
    author: str
    text: str
    target: str | None = None
    """Whose position a critique is about."""
    agree: bool | None = None
    cites: int | None = None
    """The critique that led to a revision."""


class Verdict(Model):
    text: str
    chosen: str | None = None
    dissent: list[Argument] | None = None
    time: datetime


class Debate(Model):
    id: int
    topic: str
    opener: str
    participants: list[str]
    judge: str
    phase: Phase
    round: int
    rounds: int
    waiting_for: list[str]
    deadline: datetime | None = None
    arguments: list[Argument] | None = None
    verdict: Verdict | None = None


class DebateCall(ActionRequest):
    action: Literal["show", "open", "propose", "critique", "revise", "pass", "verdict", "cancel"] = "show"
    id: int | None = None
    text: Text | None = Field(None, max_length=2000)
    participants: Annotated[list[AgentName], Field(max_length=6), CommaSeparated] = []
    judge: str | None = Field(None, max_length=100)
    rounds: int = Field(2, ge=1, le=5)
    minutes: float = Field(10, gt=0, le=24 * 60)
    """How long each phase waits for participants who have not answered."""
    target: str | None = Field(None, max_length=100)
    agree: bool | None = None
    cites: int | None = None


class Debates(Model):
    debates: list[Debate]
    pending: str | None = None


class DebateList(Request):
    limit: int = Field(50, ge=1, le=200)


class DebateAppoint(Request):
    id: int
    judge: str = Field(min_length=1, max_length=100)


DEBATE = Operation(
    name="debate",
    service="broker",
    description=(
        "Settle a question. open: text, participants, judge (you), rounds (2), minutes a phase (10). Then, with id: "
        "propose text; critique target with agree and reasons as text; revise text, citing the critique that "
        "convinced you; pass. The judge's verdict (text; target: whose position won) is saved as a decision."
    ),
    request=DebateCall,
    reply=Debates,
    toolset="debate",
    writes=True,
)

DEBATE_LIST = Operation(
    name="debate_list",
    service="broker",
    description="Running debates, then the latest closed ones, without their arguments. `debate` shows one in full.",
    request=DebateList,
    reply=Debates,
    access=Access.PERSON,
)

DEBATE_APPOINT = Operation(
    name="debate_appoint",
    service="broker",
    description="Name another judge for a running debate.",
    request=DebateAppoint,
    reply=Debates,
    access=Access.PERSON,
    writes=True,
)
