"""Views across the board, reservations, debates and runs."""

from typing import Literal

from teamgraph_contracts.models import Model, NoArguments, Request
from teamgraph_contracts.operation import Access, Operation
from teamgraph_contracts.operations.messages import WAIT_TIMEOUT_S, WaitSeconds


class WorkItem(Model):
    kind: Literal["step", "task", "debate", "reservation"]
    text: str
    """A self-contained line. It includes text that teammates wrote."""


class OpenWork(Model):
    items: list[WorkItem]


class ProjectWatch(Request):
    after: int | None = None
    """The position that the last call returned. If unset, the call returns at once."""
    timeout_s: WaitSeconds = 25


class LogPosition(Model):
    position: int | None = None
    """Absent when a restart cut the wait short."""


OPEN_WORK = Operation(
    name="open_work",
    service="broker",
    description="The caller's workflow steps, tasks, debates and reservations, for the start of a session.",
    request=NoArguments,
    reply=OpenWork,
)

PROJECT_WATCH = Operation(
    name="project_watch",
    service="broker",
    description="Wait until mail, an agent's status, the board, a channel, a reservation, a debate or a run changes.",
    request=ProjectWatch,
    reply=LogPosition,
    access=Access.PERSON,
    waits=True,
    timeout_s=WAIT_TIMEOUT_S,
)
