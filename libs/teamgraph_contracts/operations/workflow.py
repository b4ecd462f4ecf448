"""Runs of a workflow, and the check of a commit against them."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field
from pydantic.json_schema import SkipJsonSchema

from teamgraph_contracts.evidence import Evidence, StepUsage, Tokens, changes_within, content_id
from teamgraph_contracts.models import ActionRequest, Model, Request
from teamgraph_contracts.names import CommaSeparated, Name, RepoPath, Title
from teamgraph_contracts.operation import Access, Operation

MAX_CHANGED_FILES = 2000

_OUTCOMES = {"go": "approved", "approve": "approved", "no go": "rejected", "no_go": "rejected", "reject": "rejected"}

Outcome = Annotated[
    Literal["approved", "rejected"], BeforeValidator(lambda word: _OUTCOMES.get(str(word).lower(), str(word).lower()))
]
RunStatus = Literal["running", "blocked", "finished", "cancelled"]
"""`blocked` means waiting for a person."""
RunEventKind = Literal[
    "started",
    "done",
    "approved",
    "rejected",
    "outdated",
    "blocked",
    "unblocked",
    "cancelled",
    "assigned",
    "prepared",
    "claimed",
    "verified",
    "failed",
    "skipped",
    "committed",
    "shelved",
    "reopened",
    "pull_request",
    "landed",
]
"""`claimed` is a completion that waits for evidence, or that the evidence did not bear out."""
RunJob = Literal["prepare", "verify", "commit", "shelve"]
"""What a run needs from the machine that has its checkout: a worktree, evidence, its commit, or its work put away."""
CommitId = Annotated[str, Field(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?$")]
Fingerprints = Annotated[
    dict[Annotated[str, Field(max_length=1024)], Annotated[str, Field(pattern=r"^(deleted|\d{6} [0-9a-f]{40,64})$")]],
    Field(max_length=MAX_CHANGED_FILES),
]
"""For each path, git's mode and object id with a space between, or `deleted`."""


class CheckoutContent(Request):
    """The fingerprints of a checkout. The client computes them, and `teamgraph run content` prints them."""

    base: CommitId
    """The commit at which the run began."""
    head: CommitId
    files: Fingerprints
    """How the working tree differs from the base."""
    documents: Fingerprints = {}
    """The files that the run's steps wrote for later steps."""
    committed: Fingerprints | None = None
    """How the commit differs from the base: the index for `commit_check`, and HEAD for the commit step."""


class StepState(Model):
    name: str
    roles: list[str]
    state: Literal["pending", "current", "done"]
    rounds_used: int | None = None
    """How often it was rejected, or its approval was outdated, or its commands failed."""
    runs: list[str] | None = None


class RunEvent(Model):
    time: datetime
    actor: str
    step: str
    what: RunEventKind
    note: str | None = None
    file: str | None = None
    stands_in_for: list[str] | None = None
    """The roles whose part a person did."""
    number: int | None = None
    """It grows with each event of the run, where `time` has only whole seconds."""


class Run(Model):
    id: int
    title: str
    workflow: str
    status: RunStatus
    owner: str
    updated: datetime
    step: str | None = None
    waiting_for: list[str] | None = None
    problem: str | None = None
    """Why it is blocked."""
    commit: str | None = None
    paths: list[str] | None = None
    base: str | None = None
    documents: list[str] | None = None
    changed: list[str] | None = None
    commits: bool | None = None
    """Set while the current step is the one that commits."""
    steps: list[StepState] | None = None
    history: list[RunEvent] | None = None
    branch: str | None = None
    worktree: str | None = None
    base_branch: str | None = None
    ports: tuple[int, int] | None = None
    """The first and the last of the ports that are the run's own."""
    job: RunJob | None = None
    to_verify: list[str] | None = None
    """For the job `verify`: the commands that have no passing evidence on this content yet, in order."""
    left_out: list[str] | None = None
    """Globs of hand-off and scratch files, which are no part of the change."""
    handoff: list[str] | None = None
    """Those of `left_out` that hold proposals and reports."""
    content: str | None = None
    """The `content_id` of what waits for evidence or for its commit, or else of what was last handed on."""
    evidence: list[Evidence] | None = None
    """Oldest first, and for earlier content too."""
    warnings: list[str] | None = None
    usage: list[StepUsage] | None = None
    landed: str | None = None
    """The commit at which the base took the change."""
    ready_to_land: bool | None = None
    pull_request: str | None = None
    checkout: str | None = None
    """The id of the checkout that it was started in."""
    last_event: int | None = None
    """The `number` of its latest event."""
    started: datetime | None = None
    start_file: str | None = None
    summary: str | None = None
    """The note on the last step, without what it claims about tests."""
    requests: dict[str, int] | None = None
    """For each of `waiting_for`, the id of the message that asks."""
    agents: dict[str, str] | None = None
    """For each role, the agent that has the run."""
    task: int | None = None
    """The task on the board that follows the run."""
    overlaps: list[int] | None = None
    """The runs that were found to change some of the same files."""
    tokens: Tokens | None = None
    """The sum of `usage`."""

    def changes(self, files: Mapping[str, str]) -> dict[str, str]:
        """Return the fingerprints of those files that are part of the run's change."""
        return changes_within(files, self.paths or [], self.left_out or [])

    def content_id(self, content: CheckoutContent) -> str:
        return content_id(content.base, self.changes(content.files))


class Runs(Model):
    runs: list[Run]
    note: str | None = None
    pending: str | None = None


class WorkflowCall(ActionRequest):
    action: Literal["show", "start", "complete", "cancel"] = "show"
    id: int | None = None
    title: Title | None = None
    workflow: Name | None = None
    paths: Annotated[list[RepoPath], Field(max_length=50), CommaSeparated] = []
    step: Name | None = None
    outcome: Outcome | None = None
    note: str | None = Field(None, max_length=4000)
    file: RepoPath | None = None
    content: SkipJsonSchema[CheckoutContent | None] = None
    """Our own client code fills this in, so the tool does not offer it to a model."""
    role: SkipJsonSchema[Name | None] = None
    """The one role that a person stands in for. Unset, it is every role that the step still waits for."""


class RunList(Request):
    limit: int = Field(50, ge=1, le=250)


class RunUnblock(Request):
    id: int
    note: str | None = Field(None, max_length=4000)


class CommitCheck(Request):
    run: int | None = None
    """If unset, the reply lists the runs to check against."""
    paths: list[str] = Field([], max_length=MAX_CHANGED_FILES)
    """The paths that the commit changes."""
    content: CheckoutContent | None = None


class CommitVerdict(Model):
    allowed: bool
    refusal: str | None = None
    candidates: list[Run] | None = None
    """The runs that are at their commit step."""


WORKFLOW = Operation(
    name="workflow",
    service="broker",
    description=(
        "Take a change through the team's steps. start: title; workflow (standard or small); paths it is limited to. "
        "complete: your step, when asked, with id, step, a note, the file you wrote and, for a verdict, outcome. "
        "show: the runs, or one by id."
    ),
    request=WorkflowCall,
    reply=Runs,
    toolset="workflow",
    writes=True,
)

RUN_LIST = Operation(
    name="run_list",
    service="broker",
    description="Open runs, then the latest closed ones, with their steps. `workflow` shows one with its history.",
    request=RunList,
    reply=Runs,
    access=Access.PERSON,
)

RUN_UNBLOCK = Operation(
    name="run_unblock",
    service="broker",
    description="Grant a blocked run its rounds again. It goes on where the last rejection would have led.",
    request=RunUnblock,
    reply=Runs,
    access=Access.PERSON,
    writes=True,
)

COMMIT_CHECK = Operation(
    name="commit_check",
    service="broker",
    description="Whether what is staged may be committed. A run whose approved files have changed goes back.",
    request=CommitCheck,
    reply=CommitVerdict,
    writes=True,
)
