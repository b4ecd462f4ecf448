"""How the command reports the jobs that it does for a run. Only a person's login may, so no agent supplies a result."""

from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from teamgraph_contracts.evidence import Evidence, Tokens
from teamgraph_contracts.models import Empty, Request
from teamgraph_contracts.names import Name
from teamgraph_contracts.operation import Access, Operation
from teamgraph_contracts.operations.workflow import CheckoutContent, CommitId, Runs

EvidenceList = Annotated[list[Evidence], Field(max_length=30)]


class RunPrepared(Request):
    id: int
    worktree: str = Field(max_length=4096)
    base_branch: str = Field(max_length=255)
    """The branch that the run began from, and lands on."""
    content: CheckoutContent | None = None
    setup: Evidence | None = None
    problem: str | None = Field(None, max_length=4000)
    """Why the worktree could not be made or set up. The run is then blocked."""


class RunVerified(Request):
    id: int
    content: CheckoutContent
    """As it was both before and after the commands ran."""
    evidence: EvidenceList
    warnings: list[str] = Field([], max_length=50)
    """For the reviewer: tests that the change deletes or skips, and edits to what the commands run."""


class RunCommitted(Request):
    id: int
    content: CheckoutContent
    """With `committed`, so that the broker can see that the commit holds the approved content."""


class RunShelved(Request):
    id: int
    commit: CommitId | None = None
    """The branch's tip, or None if the run had changed nothing and its branch is gone."""


class RunLanding(Request):
    id: int
    outcome: Literal["landed", "pull_request", "conflict", "failed"]
    commit: CommitId | None = None
    url: str | None = Field(None, max_length=1000)
    evidence: EvidenceList = []
    content: CheckoutContent | None = None
    """After a conflict or a failure: the worktree on its new base."""
    conflicts: list[str] = Field([], max_length=2000)


class UsageReport(Request):
    session: str = Field(max_length=200)
    tokens: Tokens
    """The session's total so far, so that a repeated report adds nothing."""
    run: int | None = None
    """If unset, it counts for the run and step that the caller was last asked to work on."""
    step: Name | None = None


_job = partial(Operation, service="broker", reply=Runs, access=Access.PERSON, writes=True)

RUN_PREPARED: Operation[RunPrepared, Runs] = _job(
    name="run_prepared", description="Report a run's worktree, which sends its first request.", request=RunPrepared
)
RUN_VERIFIED: Operation[RunVerified, Runs] = _job(
    name="run_verified",
    description="Report the commands that a step waits for. The step is completed, or goes back.",
    request=RunVerified,
)
RUN_COMMITTED: Operation[RunCommitted, Runs] = _job(
    name="run_committed", description="Report that a run's approved content is on its branch.", request=RunCommitted
)
RUN_SHELVED: Operation[RunShelved, Runs] = _job(
    name="run_shelved", description="Report that a cancelled run's work is on its branch.", request=RunShelved
)
RUN_LANDING: Operation[RunLanding, Runs] = _job(
    name="run_landing",
    description="Report how a landing ended. A conflict or a failure returns the run to its implementer.",
    request=RunLanding,
)

USAGE_REPORT = Operation(
    name="usage_report",
    service="broker",
    description="Count the tokens of the caller's session.",
    request=UsageReport,
    reply=Empty,
    writes=True,
    shows_life=False,
)
