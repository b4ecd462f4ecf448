"""What experts keep in memory, each in a lane that no agent can be granted."""

from datetime import datetime

from teamgraph_contracts.models import Empty, Model, Request
from teamgraph_contracts.operation import Access, Operation
from teamgraph_contracts.operations.experts import Cleared, Domain, SessionInfo, Usage


def expert_lane(domain: str) -> str:
    return f"expert:{domain}"


class Step(Model):
    call: str
    output: str


class Audience(Model):
    """What the asker was allowed to see. Only a caller who may see as much is given the finding."""

    paths: list[str]
    lanes: list[str]


class Finding(Model):
    id: str
    question: str
    answer: str
    asker: str
    time: datetime
    audience: Audience
    sources: dict[str, str]
    """The files that it cites or read, with a digest of each as it was."""
    trail: list[str]
    """The tool call of each of its steps."""
    usage: Usage


class InvestigationSave(Domain):
    finding: Finding
    steps: list[Step]


class FindingsGet(Domain):
    ids: list[str] = []


class Findings(Model):
    asked_for: list[Finding]
    latest: list[Finding]
    """Newest first."""


class StepsGet(Request):
    id: str


class Steps(Model):
    steps: list[Step]


INVESTIGATION_SAVE = Operation(
    name="investigation_save",
    service="memory",
    description="Keep a finding with all of its steps.",
    request=InvestigationSave,
    reply=Empty,
    access=Access.SERVICE,
    writes=True,
)

INVESTIGATION_FINDINGS = Operation(
    name="investigation_findings",
    service="memory",
    description="An expert's findings of the given ids, and its latest ones.",
    request=FindingsGet,
    reply=Findings,
    access=Access.SERVICE,
)

INVESTIGATION_STEPS = Operation(
    name="investigation_steps",
    service="memory",
    description="The steps behind a finding.",
    request=StepsGet,
    reply=Steps,
    access=Access.SERVICE,
)

INVESTIGATION_TOTALS = Operation(
    name="investigation_totals",
    service="memory",
    description="How much an expert has investigated.",
    request=Domain,
    reply=SessionInfo,
    access=Access.SERVICE,
)

INVESTIGATION_CLEAR = Operation(
    name="investigation_clear",
    service="memory",
    description="Delete an expert's findings and steps.",
    request=Domain,
    reply=Cleared,
    access=Access.SERVICE,
    writes=True,
    timeout_s=110,
)
