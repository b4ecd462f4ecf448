"""Runs as they are stored."""

from teamgraph_broker.log.register import Numbered, Register, append, moment
from teamgraph_broker.log.state import Table, Transaction
from teamgraph_contracts.models import Model
from teamgraph_contracts.operations.workflow import RunEvent, RunEventKind, RunStatus
from teamgraph_contracts.policy.workflow import Step

_EVENTS_KEPT = 300


class Ask(Model):
    to: str
    message: int


class Seal(Model):
    """The fingerprints that a step vouches for."""

    files: dict[str, str]
    documents: dict[str, str] = {}


class Progress(Numbered):
    title: str
    workflow: str
    steps: list[Step]
    """As they were at the start: a later policy neither adds nor removes one."""
    owner: str
    person: str
    """Who is asked when the run needs a person."""
    paths: list[str]
    handoff: list[str]
    """Folders of proposals and reports. They are no part of the change, and may be committed with it."""
    scratch: list[str]
    """Folders of build output. They are no part of the change, and may not."""
    status: RunStatus = "running"
    position: int = 0
    asks: dict[str, Ask] = {}
    """The roles that the current step still waits for."""
    rejected: bool = False
    """Whether one of the current step's roles has rejected."""
    repeat: int | None = None
    """A step whose rejection led to the next one, after which it is done again."""
    rounds_used: dict[str, int] = {}
    documents: dict[str, dict[str, str]] = {}
    """The files handed on, by step and role."""
    base: str | None = None
    changed: list[str] = []
    rules: list[str] | None = None
    """The team's rules that apply, as memory last gave them."""
    problem: str | None = None
    commit: str | None = None

    @property
    def step(self) -> Step:
        return self.steps[self.position]

    def index(self, step: str) -> int:
        return [each.name for each in self.steps].index(step)

    def files_of(self, steps: list[str]) -> list[str]:
        return list(dict.fromkeys(file for step in steps for file in self.documents.get(step, {}).values()))


EVENTS = Table("run_events", RunEvent)
SEALS = Table("run_seals", Seal)
RUNS = Register("run", Progress, most_open=50, closed_kept=200, parts=[EVENTS])


def record(
    transaction: Transaction,
    run: Progress,
    actor: str,
    what: RunEventKind,
    note: str | None = None,
    *,
    file: str | None = None,
    step: str | None = None,
) -> None:
    event = RunEvent(time=moment(transaction), actor=actor, step=step or run.step.name, what=what, note=note, file=file)
    append(transaction, EVENTS.of(run.id), event, kept=_EVENTS_KEPT)
