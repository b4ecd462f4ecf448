"""`teamgraph run`: changes on their way through a workflow."""

from typing import Annotated

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, defers_to_subcommand, join_present, local_time, print_reply, table, to_json
from teamgraph_contracts.operations import workflow as api
from teamgraph_core.client.runs import require_approved_commit, run_content, with_content

app = typer.Typer()
runs = typer.Typer()
app.add_typer(runs, name="run")

RunId = Annotated[int, typer.Argument(metavar="RUN", help="Its number.")]
Note = Annotated[str | None, typer.Option(help="For its history, and for whoever is asked next.")]

_STEP_MARKS = {"done": "✓", "current": "▶", "pending": " "}


@runs.callback(invoke_without_command=True)
def list_runs(context: typer.Context, as_json: JsonFlag = False) -> None:
    """Start, follow, unblock or cancel runs of a workflow. By itself, it lists them."""
    if defers_to_subcommand(context, as_json):
        return
    listed = Connection().call(api.WORKFLOW, api.WorkflowCall())
    rows = [(run.id, run.status, run.step, ", ".join(run.waiting_for or []), run.title) for run in listed.runs]
    text = table(("RUN", "STATUS", "STEP", "WAITS FOR", "TITLE"), rows)
    print_reply(listed, text if rows else "There is no run yet. `teamgraph run start TITLE` begins one.", as_json)


@runs.command()
def start(
    title: Annotated[list[str], typer.Argument(help="What is to change.")],
    workflow: Annotated[str | None, typer.Option(help="standard, small, or one of teamgraph.toml.")] = None,
    path: Annotated[list[str] | None, typer.Option(help="Limit it to this folder or glob. Repeatable.")] = None,
    note: Note = None,
    as_json: JsonFlag = False,
) -> None:
    """Start a run, which sends the request for its first step."""
    _change(api.WorkflowCall(action="start", title=" ".join(title), workflow=workflow, paths=path, note=note), as_json)


@runs.command()
def show(id: RunId, as_json: JsonFlag = False) -> None:
    """One run, with its steps and history."""
    (run,) = Connection().call(api.WORKFLOW, api.WorkflowCall(id=id)).runs
    changed = [f"Changed: {', '.join(run.changed)}"] if run.changed else []
    steps = (f"{_STEP_MARKS[step.state]} {step.name} ({', '.join(step.roles)})" for step in run.steps or [])
    parts = [[run.title, _summary(run), *changed], steps, map(_format_event, run.history or [])]
    print_reply(run, "\n\n".join("\n".join(lines) for lines in parts), as_json)


@runs.command()
def complete(
    id: RunId,
    step: Annotated[str, typer.Argument(help="The step that you have done.")],
    approve: Annotated[bool | None, typer.Option("--approve/--reject", help="For a step that is a verdict.")] = None,
    file: Annotated[str | None, typer.Option(help="What you wrote, from the repository's root.")] = None,
    note: Note = None,
    as_json: JsonFlag = False,
) -> None:
    """Complete a step that is yours."""
    outcome = None if approve is None else "approved" if approve else "rejected"
    _change(api.WorkflowCall(action="complete", id=id, step=step, outcome=outcome, file=file, note=note), as_json)


@runs.command()
def unblock(id: RunId, note: Note = None, as_json: JsonFlag = False) -> None:
    """Grant a blocked run its rounds again."""
    _print_change(Connection().call(api.RUN_UNBLOCK, api.RunUnblock(id=id, note=note)), as_json)


@runs.command()
def cancel(id: RunId, note: Note = None, as_json: JsonFlag = False) -> None:
    """End a run. Its files stay as they are."""
    _change(api.WorkflowCall(action="cancel", id=id, note=note), as_json)


@runs.command()
def content(
    id: RunId, file: Annotated[list[str] | None, typer.Option(help="The file that you are about to hand on.")] = None
) -> None:
    """Print this checkout's fingerprints as JSON: the `content` argument, for a client without the bridge."""
    connection = Connection()
    print(to_json(run_content(connection.client, connection.checkout, id, file or [])))


@runs.command()
def check_commit() -> None:
    """Exit 1, saying why, unless what is staged may be committed. Git's pre-commit hook runs this."""
    connection = Connection()
    require_approved_commit(connection.client, connection.checkout)


def _change(request: api.WorkflowCall, as_json: bool) -> None:
    connection = Connection()
    request = api.WorkflowCall.parse(with_content(connection.client, connection.checkout, request.arguments()))
    _print_change(connection.call(api.WORKFLOW, request), as_json)


def _print_change(reply: api.Runs, as_json: bool) -> None:
    print_reply(reply, join_present(" ", reply.note, _summary(reply.runs[0]), reply.pending), as_json)


def _summary(run: api.Run) -> str:
    if run.status == "running":
        return f"Run {run.id} is at {run.step}, waiting for {' and '.join(run.waiting_for or [])}."
    if run.status == "blocked":
        return f"Run {run.id} is blocked: {run.problem}. `teamgraph run unblock {run.id}` lets it go on."
    committed = f" as commit {run.commit[:12]}" if run.commit else ""
    return f"Run {run.id} is {run.status}{committed}."


def _format_event(event: api.RunEvent) -> str:
    step = "" if event.what in ("started", "cancelled", "unblocked") else f"{event.step} "
    actor = "" if event.what in ("outdated", "blocked") else f" by {event.actor}"
    file = f" ({event.file})" if event.file else ""
    note = f": {event.note}" if event.note else ""
    line = f"{step}{event.what}{actor}{file}{note}"
    return f"{local_time(event.time)}  {' '.join(line.split())}"
