"""How the command reports the jobs that it does for a run. Only a person's login may, so no agent supplies a result."""

from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from teamgraph_contracts.evidence import Evidence, Tokens
from teamgraph_contracts.models import Empty, Request
from teamgraph_contracts.names import AgentName, Name
from teamgraph_contracts.operation import Access, Operation
from teamgraph_contracts.operations.workflow import MAX_CHANGED_FILES, CheckoutContent, CommitId, Runs
from teamgraph_contracts.timestamps import Timestamp

EvidenceList = Annotated[list[Evidence], Field(max_length=30)]


class RunAssign(Request):
    id: int
    agents: dict[Name, AgentName] = Field({}, max_length=300)
    """For each role, the agent that gets all of the run's requests, whether or not it is online."""
    task: int | None = None
    """A task that the caller holds. It is done when the change has landed, and put back if the run is cancelled."""


class RunChanges(Request):
    id: int
    paths: list[Annotated[str, Field(max_length=1024)]] = Field(max_length=MAX_CHANGED_FILES)
    """Every path in which the run's worktree differs from its base."""


class RunPrepared(Request):
    id: int
    branch: str | None = Field(None, max_length=255)
    """Set if the branch had to take another name than the run's."""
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
    """What the commands ran on. If it is not what the step was completed with, that completion is void."""
    expected: str | None = Field(None, max_length=64)
    """`Run.content` when the job began, so that a late report does not void a later completion."""
    evidence: EvidenceList
    warnings: list[str] = Field([], max_length=50)
    """For the reviewer: tests that the change deletes or skips, and edits to what the commands run."""


class RunCommitted(Request):
    id: int
    content: CheckoutContent
    """With `committed`, so that the broker can see that the commit holds the approved content."""
    failure: Evidence | None = None
    """A git hook's refusal, which returns the run to its implementer."""


class RunShelved(Request):
    id: int
    commit: CommitId | None = None
    """The branch's tip, or None if the run had changed nothing and its branch is gone."""
    kept: str | None = Field(None, max_length=4000)
    """Why the worktree stays."""


class RunLanding(Request):
    id: int
    outcome: Literal["landed", "pull_request", "conflict", "failed"]
    commit: CommitId | None = None
    url: str | None = Field(None, max_length=1000)
    evidence: EvidenceList = []
    content: CheckoutContent | None = None
    """After a conflict or a failure: the worktree on its new base."""
    conflicts: list[str] = Field([], max_length=2000)
    problem: str | None = Field(None, max_length=4000)
    """Why it failed, where no evidence says so."""


class UsageReport(Request):
    session: str = Field(max_length=200)
    tokens: Tokens
    """The session's total so far, so that a repeated report adds nothing."""
    run: int | None = None
    """If unset, it counts for the run and step that the agent was working on."""
    step: Name | None = None
    at: Timestamp | None = None
    """When the last of these tokens was used. Unset, it is now."""
    agent: AgentName | None = None
    """Whose session it is, if a person reports it."""


_job = partial(Operation, service="broker", reply=Runs, access=Access.PERSON, writes=True)

RUN_ASSIGN: Operation[RunAssign, Runs] = _job(
    name="run_assign", description="Say which agents take a run's roles, and which task it does.", request=RunAssign
)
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

RUN_CHANGES = Operation(
    name="run_changes",
    service="broker",
    description="Report the paths that a run has changed so far, so that runs that touch the same files are told.",
    request=RunChanges,
    reply=Empty,
    writes=True,
    shows_life=False,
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
