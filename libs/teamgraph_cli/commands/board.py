"""The task board and the file reservations."""

from typing import Annotated

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, defers_to_subcommand, join_present, local_time, print_reply, table
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import board as api
from teamgraph_contracts.operations.reservations import FILE_RESERVE, FileReserve

app = typer.Typer()
board = typer.Typer()
reservations = typer.Typer()
app.add_typer(board, name="board")
app.add_typer(reservations, name="reservations")

TaskId = Annotated[int, typer.Argument(metavar="TASK", help="Its number.")]
Detail = Annotated[str | None, typer.Option(help="What its assignee needs to know.")]
Assignee = Annotated[str | None, typer.Option(help="An agent, or @person. Empty for nobody.")]
Skill = Annotated[str | None, typer.Option(help="Give it to an idle agent with this skill or role.")]
DependsOn = Annotated[list[int] | None, typer.Option(metavar="TASK", help="A task that comes first. Repeatable.")]
Note = Annotated[str | None, typer.Option(help="For its history.")]


@board.callback(invoke_without_command=True)
def list_tasks(
    context: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="The closed tasks too.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """See and change the task board. By itself, it lists the open tasks."""
    if defers_to_subcommand(context, as_json):
        return
    tasks = Connection().call(api.BOARD_LIST, NoArguments()).tasks
    tasks = [task for task in tasks if everything or task.status not in ("done", "cancelled")]
    rows = [(task.id, task.priority, _status(task), _assignee(task), task.title) for task in tasks]
    text = table(("TASK", "PRIORITY", "STATUS", "ASSIGNEE", "TITLE"), rows)
    print_reply({"tasks": tasks}, text if rows else "No task is open. `teamgraph board add TITLE` adds one.", as_json)


@board.command()
def show(id: TaskId, as_json: JsonFlag = False) -> None:
    """One task, with its detail and history."""
    (task,) = Connection().call(api.TASK_LIST, api.TaskList(id=id)).tasks
    facts = join_present(
        "; ",
        _status(task),
        f"priority {task.priority}",
        _assignee(task),
        f"part of {task.parent}" if task.parent else None,
        f"depends on {_numbers(task.depends_on)}" if task.depends_on else None,
        f"subtasks {_numbers(task.subtasks)}" if task.subtasks else None,
    )
    history = "\n".join(f"{local_time(event.time)}  {event.actor} {event.text}" for event in task.history or [])
    print_reply(task, join_present("\n\n", f"Task {id}: {task.title}\n{facts}", task.detail, history), as_json)


@board.command()
def add(
    title: Annotated[list[str], typer.Argument(help="What is to be done.")],
    detail: Detail = None,
    priority: api.Priority | None = None,
    assignee: Assignee = None,
    skill: Skill = None,
    depends_on: DependsOn = None,
    parent: Annotated[int | None, typer.Option(metavar="TASK", help="The task that this is part of.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Add a task. Its assignee is woken once it is ready."""
    request = api.TaskAdd(
        title=" ".join(title),
        detail=detail,
        priority=priority,
        assignee=assignee,
        skill=skill,
        depends_on=depends_on,
        parent=parent,
    )
    _print_change(Connection().call(api.TASK_ADD, request), as_json)


@board.command()
def edit(
    id: TaskId,
    title: str | None = None,
    detail: Detail = None,
    priority: api.Priority | None = None,
    assignee: Assignee = None,
    skill: Skill = None,
    depends_on: DependsOn = None,
    independent: Annotated[bool, typer.Option("--independent", help="Drop all its dependencies.")] = False,
    status: Annotated[api.TaskStatus | None, typer.Option(help="todo takes it from its holder, or reopens it.")] = None,
    note: Note = None,
    as_json: JsonFlag = False,
) -> None:
    """Change or reassign a task, or add a note to it."""
    request = api.TaskUpdate(
        id=id,
        title=title,
        detail=detail,
        priority=priority,
        assignee=assignee,
        skill=skill,
        depends_on=depends_on or ([] if independent else None),
        status=status,
        note=note,
    )
    _print_change(Connection().call(api.TASK_UPDATE, request), as_json)


@board.command()
def claim(id: TaskId, as_json: JsonFlag = False) -> None:
    """Take a task yourself."""
    task = Connection().call(api.TASK_CLAIM, api.TaskClaim(id=id))
    print_reply(task, _summary(task), as_json)


@board.command()
def done(id: TaskId, note: Note = None, as_json: JsonFlag = False) -> None:
    """Mark a task as done."""
    edit(id, status="done", note=note, as_json=as_json)


@board.command()
def cancel(id: TaskId, note: Note = None, as_json: JsonFlag = False) -> None:
    """Cancel a task. Those that depend on it wait no longer."""
    edit(id, status="cancelled", note=note, as_json=as_json)


@reservations.callback(invoke_without_command=True)
def list_reservations(context: typer.Context, as_json: JsonFlag = False) -> None:
    """See who has reserved which files, and take or release reservations."""
    if not defers_to_subcommand(context, as_json):
        _reserve(FileReserve(), as_json)


@reservations.command()
def take(
    paths: Annotated[list[str], typer.Argument(help="Files, folders or globs, from the repository's root.")],
    minutes: float = 60,
    reason: str | None = None,
    as_json: JsonFlag = False,
) -> None:
    """Keep the agents off files that you are editing."""
    _reserve(FileReserve(paths=paths, minutes=minutes, reason=reason), as_json)


@reservations.command()
def release(
    paths: Annotated[list[str] | None, typer.Argument(help="As they are listed. Left out, all of yours.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """End reservations, whoever holds them."""
    reply = Connection().call(FILE_RESERVE, FileReserve(paths=paths or [], release=True))
    print_reply(reply, f"Released {', '.join(reply.released or ['nothing'])}.", as_json)


def _reserve(request: FileReserve, as_json: bool) -> None:
    reply = Connection().call(FILE_RESERVE, request)
    rows = [(each.path, each.holder, local_time(each.until), each.reason) for each in reply.reservations]
    print_reply(reply, table(("PATH", "HOLDER", "UNTIL", "REASON"), rows) if rows else "Nothing is reserved.", as_json)


def _print_change(task: api.TaskChanged, as_json: bool) -> None:
    ready = f"Now ready: {_numbers(task.now_ready)}." if task.now_ready else None
    print_reply(task, join_present(" ", _summary(task), ready, task.note), as_json)


def _summary(task: api.Task | api.TaskChanged) -> str:
    return f"Task {task.id}: {join_present(', ', _status(task), task.assignee)}."


def _status(task: api.Task | api.TaskChanged) -> str:
    if task.status == "todo" and task.waiting_on:
        return f"waits for {_numbers(task.waiting_on)}"
    return task.status.replace("_", " ")


def _assignee(task: api.Task) -> str:
    return task.assignee or (f"anyone with {task.skill}" if task.skill else "")


def _numbers(ids: list[int]) -> str:
    return ", ".join(map(str, ids))
