"""The board and the file reservations."""

from enum import StrEnum
from typing import Annotated, Any

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, defers_to_subcommand, local_time, print_json, print_reply, print_table

app = typer.Typer()
board = typer.Typer()
reservations = typer.Typer()
app.add_typer(board, name="board")
app.add_typer(reservations, name="reservations")


class Priority(StrEnum):
    high = "high"
    medium = "medium"
    low = "low"


class Status(StrEnum):
    todo = "todo"
    in_progress = "in_progress"
    blocked = "blocked"
    done = "done"
    cancelled = "cancelled"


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
    tasks = Connection().call("board_list")["tasks"]
    tasks = [task for task in tasks if everything or task["status"] not in (Status.done, Status.cancelled)]
    if as_json or not tasks:
        print_reply({"tasks": tasks}, "No task is open. `teamgraph board add TITLE` adds one.", as_json)
        return
    rows = [[task["id"], task["priority"], _status(task), _taker(task), task["title"]] for task in tasks]
    print_table(["TASK", "PRIORITY", "STATUS", "ASSIGNEE", "TITLE"], rows)


@board.command()
def show(id: TaskId, as_json: JsonFlag = False) -> None:
    """One task, with its detail and history."""
    (task,) = Connection().call("task_list", {"id": id})["tasks"]
    facts = [
        _status(task),
        f"priority {task['priority']}",
        _taker(task),
        task.get("parent") and f"part of {task['parent']}",
    ]
    facts += [f"{name.replace('_', ' ')} {_numbers(task[name])}" for name in ("depends_on", "subtasks") if name in task]
    history = (f"{local_time(event['time'])}  {event['actor']} {event['text']}" for event in task["history"])
    heading = f"Task {id}: {task['title']}\n{'; '.join(filter(None, facts))}"
    print_reply(task, "\n\n".join(filter(None, [heading, task.get("detail"), "\n".join(history)])), as_json)


@board.command()
def add(
    title: Annotated[list[str], typer.Argument(help="What is to be done.")],
    detail: Detail = None,
    priority: Priority | None = None,
    assignee: Assignee = None,
    skill: Skill = None,
    depends_on: DependsOn = None,
    parent: Annotated[int | None, typer.Option(metavar="TASK", help="The task that this is part of.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Add a task. Its assignee is woken once it is ready."""
    who = {"assignee": assignee, "skill": skill}
    what = {"title": " ".join(title), "detail": detail, "priority": priority}
    _change("task_add", as_json, **who, **what, depends_on=depends_on, parent=parent)


@board.command()
def edit(
    id: TaskId,
    title: str | None = None,
    detail: Detail = None,
    priority: Priority | None = None,
    assignee: Assignee = None,
    skill: Skill = None,
    depends_on: DependsOn = None,
    independent: Annotated[bool, typer.Option("--independent", help="Drop all its dependencies.")] = False,
    status: Annotated[Status | None, typer.Option(help="todo takes it from its holder, or reopens it.")] = None,
    note: Note = None,
    as_json: JsonFlag = False,
) -> None:
    """Change or reassign a task, or add a note to it."""
    who = {"assignee": assignee, "skill": skill}
    what = {"title": title, "detail": detail, "priority": priority, "status": status, "note": note}
    _change("task_update", as_json, id=id, **who, **what, depends_on=depends_on or ([] if independent else None))


@board.command()
def claim(id: TaskId, as_json: JsonFlag = False) -> None:
    """Take a task yourself."""
    _change("task_claim", as_json, id=id)


@board.command()
def done(id: TaskId, note: Note = None, as_json: JsonFlag = False) -> None:
    """Mark a task as done."""
    _change("task_update", as_json, id=id, status=Status.done, note=note)


@board.command()
def cancel(id: TaskId, note: Note = None, as_json: JsonFlag = False) -> None:
    """Cancel a task. Those that depend on it wait no longer."""
    _change("task_update", as_json, id=id, status=Status.cancelled, note=note)


@reservations.callback(invoke_without_command=True)
def list_reservations(context: typer.Context, as_json: JsonFlag = False) -> None:
    """See who has reserved which files, and take or release reservations."""
    if not defers_to_subcommand(context, as_json):
        _show_reservations(Connection().call("file_reserve"), as_json)


@reservations.command()
def take(
    paths: Annotated[list[str], typer.Argument(help="Files, folders or globs, from the repository's root.")],
    minutes: float = 60,
    reason: str | None = None,
    as_json: JsonFlag = False,
) -> None:
    """Keep the agents off files that you are editing."""
    arguments = {"paths": paths, "minutes": minutes, "reason": reason}
    _show_reservations(Connection().call("file_reserve", arguments), as_json)


@reservations.command()
def release(
    paths: Annotated[list[str] | None, typer.Argument(help="As they are listed. Left out, all of yours.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """End reservations, whoever holds them."""
    reply = Connection().call("file_reserve", {"paths": paths, "release": True})
    print_reply(reply, f"Released {', '.join(reply['released']) or 'nothing'}.", as_json)


def _change(operation: str, as_json: bool, **arguments: Any) -> None:
    task = Connection().call(operation, arguments)
    standing = f"Task {task['id']}: {', '.join(filter(None, [_status(task), task.get('assignee')]))}."
    ready = task.get("now_ready") and f"Now ready: {_numbers(task['now_ready'])}."
    print_reply(task, " ".join(filter(None, [standing, ready, task.get("note")])), as_json)


def _show_reservations(reply: dict[str, Any], as_json: bool) -> None:
    held = reply["reservations"]
    if as_json:
        print_json(reply)
    elif held:
        rows = [[each["path"], each["holder"], local_time(each["until"]), each.get("reason")] for each in held]
        print_table(["PATH", "HOLDER", "UNTIL", "REASON"], rows)
    else:
        print("Nothing is reserved.")


def _status(task: dict[str, Any]) -> str:
    is_waiting = task["status"] == Status.todo and "waiting_on" in task
    return f"waits for {_numbers(task['waiting_on'])}" if is_waiting else str(task["status"]).replace("_", " ")


def _taker(task: dict[str, Any]) -> str:
    return str(task.get("assignee") or (f"anyone with {task['skill']}" if "skill" in task else ""))


def _numbers(ids: list[int]) -> str:
    return ", ".join(map(str, ids))
