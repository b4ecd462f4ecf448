"""The maintenance cycle and its reports."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from teamgraph_contracts.models import Model, NoArguments, Request
from teamgraph_contracts.operation import Event, Operation

StepName = Literal["clean_up", "reindex", "link", "repair", "embed", "check"]


class Findings(Model):
    """Counts are keyed by what they count, such as `files_removed`, and none is zero."""

    changed: dict[str, int] = {}
    """What was repaired or brought up to date."""
    expired: dict[str, int] = {}
    """What was deleted only because of its age."""
    checked: dict[str, int] = {}
    problems: list[str] = []
    """What is wrong, and needs a person."""
    notices: list[str] = []


class Step(Findings):
    name: StepName
    seconds: float = 0


class Verification(Model):
    """An agent's check of its own domain, after a cycle that changed something."""

    agent: str
    request: int
    """The id of the message that asked for it."""
    state: Literal["asked", "answered", "unanswered"] = "asked"
    answer: str | None = None


class Cycle(Model):
    number: int
    """Counts a project's cycles from 1."""
    state: Literal["queued", "running", "finished"] = "queued"
    requested_by: str | None = None
    """Absent for a cycle that the schedule started."""
    started: datetime | None = None
    finished: datetime | None = None
    interruptions: int = 0
    """How often it was resumed after its replica stopped."""
    steps: list[Step] = []
    """The steps begun so far."""
    verifications: list[Verification] = []

    @property
    def problems(self) -> list[str]:
        return list(dict.fromkeys(problem for step in self.steps for problem in step.problems))


MAINTENANCE_RUN = Operation(
    name="maintenance_run",
    service="maintenance",
    description="Queue a maintenance cycle for this project. For people, orchestrators and the admin.",
    request=NoArguments,
    reply=Cycle,
    writes=True,
)


class ReportGet(Request):
    number: int | None = Field(None, ge=1, description="Left out, the last cycle that finished")


class MaintenanceReport(Model):
    cycle: Cycle | None = None
    """Absent before the first one has finished."""
    under_way: int | None = None
    """The number of the cycle that is running or queued."""
    next_due: datetime | None = None
    """Absent when the schedule is off."""


MAINTENANCE_REPORT = Operation(
    name="maintenance_report",
    service="maintenance",
    description="What a cycle changed and found, and the agents' answers. For people, orchestrators and the admin.",
    request=ReportGet,
    reply=MaintenanceReport,
)


class CycleQueued(Model):
    project: str


CYCLE_QUEUED = Event("maintenance.cycle_queued", CycleQueued)
