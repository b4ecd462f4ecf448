"""Stored runs."""

from collections.abc import Iterable
from datetime import datetime

from teamgraph_broker.log.records import Record, RecordStore
from teamgraph_broker.log.state import Table, Transaction
from teamgraph_contracts.evidence import Evidence, StepUsage
from teamgraph_contracts.models import Model
from teamgraph_contracts.operations.workflow import CheckoutContent, RunEvent, RunEventKind, RunJob, RunStatus
from teamgraph_contracts.policy.workflow import PERSON, Step

_MAX_EVENTS = 300


class StepRequest(Model):
    to: str
    message: int
    sent: datetime | None = None
    rules: list[str] = []
    """The ids of the rules that applied when it was sent."""


class Completion(Model):
    """A call that completes a step for one role, or a person's for several."""

    actor: str
    roles: list[str]
    outcome: RunEventKind
    note: str | None = None
    file: str | None = None
    stands_in: bool = False
    checkout: str = ""
    """The id of the checkout that the call came from."""


class Warnings(Model):
    lines: list[str]


class ApprovedHashes(Model):
    """The fingerprints that a step's approval covers."""

    files: dict[str, str]
    documents: dict[str, str] = {}


class RunRecord(Record):
    title: str
    workflow: str
    steps: list[Step]
    """Copied at the start, so that a later policy neither adds nor removes one."""
    owner: str
    person: str
    """Who is asked when the run needs a person."""
    paths: list[str]
    handoff: list[str]
    """Folders of proposals and reports. They are no part of the change, but may be committed with it."""
    scratch: list[str]
    """Folders of build output. They are no part of the change, and may not be committed with it."""
    status: RunStatus = "running"
    position: int = 0
    asks: dict[str, StepRequest] = {}
    """The current step's unanswered requests, by role."""
    rejected: bool = False
    """Whether one of the current step's roles has rejected."""
    repeat: int | None = None
    """The position of a step that was rejected and is to be done again, after the step that its rejection led to."""
    rounds_used: dict[str, int] = {}
    documents: dict[str, dict[str, str]] = {}
    """The files written for later steps, by step and role."""
    base: str | None = None
    changed: list[str] = []
    rules: list[str] | None = None
    """The team's rules that apply, as memory last gave them."""
    problem: str | None = None
    commit: str | None = None
    started: datetime | None = None
    start_file: str | None = None
    checkout: str = ""
    verifies: bool = False
    """Whether its policy had commands or worktrees. Only then is the gate run, or a step skipped."""
    due: RunJob | None = None
    """The next job, which waits while the run is blocked."""
    to_verify: list[str] = []
    held: Completion | None = None
    """The completion that waits for evidence. If `verify` is due without one, the step's request waits instead."""
    content: str | None = None
    """The `content_id` of the latest fingerprints."""
    code: str | None = None
    """The `content_id` of the code, without the docs, when a step was last completed."""
    code_step: str | None = None
    """The working step that last changed the code."""
    agents: dict[str, str] = {}
    """For each role, the agent that has worked on the run."""
    assigned: dict[str, str] = {}
    """For each role, the agent that a person chose."""
    told: dict[str, list[str]] = {}
    """For each agent, the ids of the rules in the requests that it has answered."""
    task: int | None = None
    task_lease: int | None = None
    branch: str | None = None
    """Set from the start for a run that gets a worktree."""
    worktree: str | None = None
    base_branch: str | None = None
    ports: tuple[int, int] | None = None
    overlaps: list[int] = []
    reopened: bool = False
    pull_request: str | None = None
    landed: str | None = None

    @property
    def label(self) -> str:
        return f"Run {self.id} ({self.title})"

    @property
    def step(self) -> Step:
        return self.steps[self.position]

    @property
    def waiting_for(self) -> list[str]:
        return [request.to for request in self.asks.values()]

    @property
    def asked_agents(self) -> dict[str, str]:
        return {role: request.to for role, request in self.asks.items() if role != PERSON}

    @property
    def left_out(self) -> list[str]:
        return [*self.handoff, *self.scratch]

    @property
    def is_open(self) -> bool:
        return self.status in ("running", "blocked")

    @property
    def job(self) -> RunJob | None:
        return None if self.status == "blocked" else self.due

    @property
    def may_commit(self) -> bool:
        """Return whether an agent may commit. In a worktree, Teamgraph alone does."""
        was_asked = self.due is None or self.held is not None
        return self.status == "running" and self.step.commits and was_asked and not self.branch

    @property
    def is_committing(self) -> bool:
        return self.may_commit or self.job == "commit"

    @property
    def ready_to_land(self) -> bool:
        return self.status == "finished" and self.branch is not None and self.landed is None

    def index(self, step_name: str) -> int:
        return [step.name for step in self.steps].index(step_name)

    def files_of(self, steps: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(file for step in steps for file in self.documents.get(step, {}).values()))


EVENTS = Table("run_events", RunEvent)
APPROVED = Table("run_seals", ApprovedHashes)
EVIDENCE = Table("run_evidence", Evidence)
WARNINGS = Table("run_warnings", Warnings)
"""For each run, by the id of the content that they are about."""
USAGE = Table("run_usage", StepUsage)
HELD_CONTENT = Table("run_held_content", CheckoutContent)
"""By run, the fingerprints that wait for evidence or for their commit."""
RUNS = RecordStore("run", RunRecord, EVENTS, EVIDENCE, WARNINGS, USAGE, max_open=50, max_closed=200)


def save(tx: Transaction, run: RunRecord) -> RunRecord:
    """Store a run. A closed one is kept for as long as its work has neither landed nor been put away."""
    return RUNS.save(tx, run, closed=not run.is_open, keep=run.ready_to_land or run.due == "shelve")


def active_runs(tx: Transaction) -> list[RunRecord]:
    """Return the open runs, and the closed ones whose work has neither landed nor been put away."""
    return [*tx.all(RUNS.open), *(RUNS.find(tx, id) for id in tx.ids(RUNS.kept))]


def add_event(
    tx: Transaction,
    run: RunRecord,
    actor: str,
    what: RunEventKind,
    note: str | None,
    *,
    file: str | None = None,
    step: str | None = None,
) -> None:
    event = RunEvent(time=tx.timestamp, actor=actor, step=step or run.step.name, what=what, note=note, file=file)
    _append_event(tx, run, event)


def add_completion(tx: Transaction, run: RunRecord, completion: Completion, what: RunEventKind) -> None:
    event = RunEvent(
        time=tx.timestamp,
        actor=completion.actor,
        step=run.step.name,
        what=what,
        note=completion.note,
        file=completion.file,
        stands_in_for=completion.roles if completion.stands_in else None,
    )
    _append_event(tx, run, event)


def last_event(tx: Transaction, run: RunRecord) -> int:
    return max(tx.ids(EVENTS.of(run.id)), default=0)


def retract_claim(tx: Transaction, run: RunRecord) -> None:
    """Take the held completion out of the history, because it is about to be recorded again."""
    events = zip(tx.ids(EVENTS.of(run.id)), tx.all(EVENTS.of(run.id)), strict=True)
    if run.held and (claims := [id for id, event in events if event.what == "claimed"]):
        tx.delete(EVENTS.of(run.id), claims[-1])


def _append_event(tx: Transaction, run: RunRecord, event: RunEvent) -> None:
    number = last_event(tx, run) + 1 if run.verifies else None
    tx.append(EVENTS.of(run.id), event.replace(number=number), max_length=_MAX_EVENTS)
