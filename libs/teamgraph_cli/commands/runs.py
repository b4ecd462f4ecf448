"""`teamgraph run`: changes on their way through a workflow."""

from typing import Annotated, Any

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, defers_to_subcommand, local_time, print_json, print_reply, print_table

app = typer.Typer()
runs = typer.Typer()
app.add_typer(runs, name="run")

RunId = Annotated[int, typer.Argument(metavar="RUN", help="Its number.")]
Note = Annotated[str | None, typer.Option(help="For its history, and for whoever is asked next.")]

_MARKS = {"done": "✓", "current": "▶", "pending": " "}


@runs.callback(invoke_without_command=True)
def list_runs(context: typer.Context, as_json: JsonFlag = False) -> None:
    """Start, follow, unblock or cancel runs of a workflow. By itself, it lists them."""
    if defers_to_subcommand(context, as_json):
        return
    listed = Connection().call("workflow")
    if as_json or not listed["runs"]:
        print_reply(listed, "There is no run yet. `teamgraph run start TITLE` begins one.", as_json)
        return
    rows = [
        [run["id"], run["status"], run.get("step"), ", ".join(run.get("waiting_for", [])), run["title"]]
        for run in listed["runs"]
    ]
    print_table(["RUN", "STATUS", "STEP", "WAITS FOR", "TITLE"], rows)


@runs.command()
def start(
    title: Annotated[list[str], typer.Argument(help="What is to change.")],
    workflow: Annotated[str | None, typer.Option(help="standard, small, or one of teamgraph.toml.")] = None,
    path: Annotated[list[str] | None, typer.Option(help="Limit it to this folder or glob. Repeatable.")] = None,
    note: Note = None,
    as_json: JsonFlag = False,
) -> None:
    """Start a run, which sends the request for its first step."""
    _act(as_json, action="start", title=" ".join(title), workflow=workflow, paths=path, note=note)


@runs.command()
def show(id: RunId, as_json: JsonFlag = False) -> None:
    """One run, with its steps and history."""
    (run,) = Connection().call("workflow", {"id": id})["runs"]
    changed = [f"Changed: {', '.join(run['changed'])}"] if "changed" in run else []
    steps = (f"{_MARKS[step['state']]} {step['name']} ({', '.join(step['roles'])})" for step in run["steps"])
    parts = [[run["title"], _standing(run), *changed], steps, map(_event, run["history"])]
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
    _act(as_json, action="complete", id=id, step=step, outcome=outcome, file=file, note=note)


@runs.command()
def unblock(id: RunId, note: Note = None, as_json: JsonFlag = False) -> None:
    """Grant a blocked run its rounds again."""
    _report(Connection().call("run_unblock", {"id": id, "note": note}), as_json)


@runs.command()
def cancel(id: RunId, note: Note = None, as_json: JsonFlag = False) -> None:
    """End a run. Its files stay as they are."""
    _act(as_json, action="cancel", id=id, note=note)


@runs.command()
def content(
    id: RunId, file: Annotated[list[str] | None, typer.Option(help="The file that you are about to hand on.")] = None
) -> None:
    """Print this checkout's fingerprints as JSON: the `content` argument, for a client without the bridge."""
    from teamgraph_core.client.runs import describe

    connection = Connection()
    (run,) = connection.call("workflow", {"id": id})["runs"]
    print_json(describe(connection.checkout.root, run, file or []))


@runs.command()
def check_commit() -> None:
    """Exit 1, saying why, unless what is staged may be committed. Git's pre-commit hook runs this."""
    from teamgraph_core.client.runs import require_approved_commit

    connection = Connection()
    require_approved_commit(connection.client, connection.checkout)


def _act(as_json: bool, **arguments: Any) -> None:
    from teamgraph_core.client.runs import with_content

    connection = Connection()
    _report(connection.call("workflow", with_content(connection.client, connection.checkout, arguments)), as_json)


def _report(reply: dict[str, Any], as_json: bool) -> None:
    sentences = [reply.get("note"), _standing(reply["runs"][0]), reply.get("pending")]
    print_reply(reply, " ".join(filter(None, sentences)), as_json)


def _standing(run: dict[str, Any]) -> str:
    if run["status"] == "running":
        return f"Run {run['id']} is at {run['step']}, waiting for {' and '.join(run['waiting_for'])}."
    if run["status"] == "blocked":
        return f"Run {run['id']} is blocked: {run['problem']}. `teamgraph run unblock {run['id']}` lets it go on."
    committed = f" as commit {run['commit'][:12]}" if "commit" in run else ""
    return f"Run {run['id']} is {run['status']}{committed}."


def _event(event: dict[str, Any]) -> str:
    step = "" if event["what"] in ("started", "cancelled", "unblocked") else f"{event['step']} "
    actor = "" if event["what"] in ("outdated", "blocked") else f" by {event['actor']}"
    file = f" ({event['file']})" if "file" in event else ""
    note = f": {event['note']}" if event.get("note") else ""
    line = f"{step}{event['what']}{actor}{file}{note}"
    return f"{local_time(event['time'])}  {' '.join(line.split())}"
