"""The task board."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from teamgraph_contracts.models import Model, NoArguments, Request
from teamgraph_contracts.names import CommaSeparated, Title
from teamgraph_contracts.operation import Access, Operation

Priority = Literal["high", "medium", "low"]
TaskStatus = Literal["todo", "in_progress", "blocked", "done", "cancelled"]


class TaskEvent(Model):
    time: datetime
    actor: str
    text: str


class Task(Model):
    id: int
    title: str
    status: TaskStatus = "todo"
    priority: Priority = "medium"
    creator: str
    updated: datetime
    assignee: str | None = None
    """Who holds it or, while it is `todo`, who it is assigned to."""
    lease: int | None = None
    """The fencing token of the latest claim. It increases with every claim."""
    skill: str | None = None
    depends_on: list[int] | None = None
    waiting_on: list[int] | None = None
    """The dependencies that are still open."""
    parent: int | None = None
    subtasks: list[int] | None = None
    detail: str | None = None
    history: list[TaskEvent] | None = None


class TaskChanged(Model):
    id: int
    status: TaskStatus
    assignee: str | None = None
    waiting_on: list[int] | None = None
    now_ready: list[int] | None = None
    note: str | None = None


class Tasks(Model):
    tasks: list[Task]
    more: int | None = None
    """How many further tasks did not fit."""


class TaskFields(Request):
    detail: str | None = Field(None, max_length=4000)
    priority: Priority | None = None
    depends_on: Annotated[list[int], Field(max_length=100), CommaSeparated] | None = None
    assignee: str | None = Field(None, max_length=100)
    """An empty name removes the assignment."""
    skill: Annotated[str, StringConstraints(min_length=1, max_length=100, to_lower=True)] | None = None


class TaskAdd(TaskFields):
    title: Title
    parent: int | None = None


class TaskUpdate(TaskFields):
    id: int
    status: TaskStatus | None = None
    note: str | None = Field(None, max_length=2000)
    title: Title | None = None
    lease: int | None = None
    """If set, the call is refused unless this claim is still the current one."""


class TaskClaim(Request):
    id: int | None = None


class TaskList(Request):
    id: int | None = None
    status: TaskStatus | None = None
    offset: int = Field(0, ge=0)


TASK_ADD = Operation(
    name="task_add",
    service="broker",
    description="Add a task. Once it is ready it wakes its assignee, or with skill, an idle agent who has that skill.",
    request=TaskAdd,
    reply=TaskChanged,
    toolset="board",
    writes=True,
)

TASK_CLAIM = Operation(
    name="task_claim",
    service="broker",
    description="Take a task before working on it; without id, your next one. It is yours while you stay online.",
    request=TaskClaim,
    reply=Task,
    toolset="board",
    writes=True,
)

TASK_UPDATE = Operation(
    name="task_update",
    service="broker",
    description="Finish your task (status=done) or give it back (todo); add a note; edit or assign a task.",
    request=TaskUpdate,
    reply=TaskChanged,
    toolset="board",
    writes=True,
)

TASK_LIST = Operation(
    name="task_list",
    service="broker",
    description="The open tasks, most urgent first. With id, one task with its detail and history.",
    request=TaskList,
    reply=Tasks,
    toolset="board",
)

BOARD_LIST = Operation(
    name="board_list",
    service="broker",
    description="Every open task, most urgent first, then the closed ones still kept, without detail and history.",
    request=NoArguments,
    reply=Tasks,
    access=Access.PERSON,
)
