"""Stored runs."""

from collections.abc import Iterable

from teamgraph_broker.log.records import Record, RecordStore
from teamgraph_broker.log.state import Table, Transaction
from teamgraph_contracts.models import Model
from teamgraph_contracts.operations.workflow import RunEvent, RunEventKind, RunStatus
from teamgraph_contracts.policy.workflow import Step

_MAX_EVENTS = 300


class StepRequest(Model):
    to: str
    message: int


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
    def may_commit(self) -> bool:
        return self.status == "running" and self.step.commits

    def index(self, step_name: str) -> int:
        return [step.name for step in self.steps].index(step_name)

    def files_of(self, steps: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(file for step in steps for file in self.documents.get(step, {}).values()))


EVENTS = Table("run_events", RunEvent)
APPROVED = Table("run_seals", ApprovedHashes)
RUNS = RecordStore("run", RunRecord, EVENTS, max_open=50, max_closed=200)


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
    tx.append(EVENTS.of(run.id), event, max_length=_MAX_EVENTS)
