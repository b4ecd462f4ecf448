"""`teamgraph run`: changes on their way through a workflow."""

from typing import Annotated

import typer

from teamgraph_cli import commit_hook
from teamgraph_cli.background_jobs import is_advancing
from teamgraph_cli.calls import as_received
from teamgraph_cli.commands.runs.landing import land
from teamgraph_cli.commands.runs.worktrees import clean
from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, defers_to_subcommand, join_present, print_reply, to_json
from teamgraph_cli.project import PROJECT_GET
from teamgraph_cli.runs import acting, display
from teamgraph_cli.runs.outcomes import Outcome
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import workflow as api
from teamgraph_core.client.runs import require_approved_commit, run_content, show_run
from teamgraph_core.errors import Conflict
from teamgraph_core.workspace.checkout import find_checkout

app = typer.Typer()
runs = typer.Typer()
app.add_typer(runs, name="run")

RunId = Annotated[int, typer.Argument(metavar="RUN", help="Its number.")]
Note = Annotated[str | None, typer.Option(help="For its history, and for whoever is asked next.")]
NoSandbox = Annotated[bool, typer.Option("--no-sandbox", help="Run the project's commands without the sandbox.")]


@runs.callback(invoke_without_command=True)
def list_runs(context: typer.Context, as_json: JsonFlag = False) -> None:
    """Start, follow, unblock or cancel runs of a workflow. By itself, it lists them."""
    if defers_to_subcommand(context, as_json):
        return
    listed = Connection().call(api.WORKFLOW, api.WorkflowCall())
    print_reply(listed, display.listing(listed.runs), as_json)


@runs.command()
def start(
    title: Annotated[list[str], typer.Argument(help="What is to change.")],
    workflow: Annotated[str | None, typer.Option(help="standard, small, or one of teamgraph.toml.")] = None,
    path: Annotated[list[str] | None, typer.Option(help="Limit it to this folder or glob. Repeatable.")] = None,
    file: Annotated[str | None, typer.Option(help="A brief for the team, from the repository's root.")] = None,
    note: Note = None,
    no_sandbox: NoSandbox = False,
    as_json: JsonFlag = False,
) -> None:
    """Start a run, which sends the request for its first step."""
    request = api.WorkflowCall(
        action="start", title=" ".join(title), workflow=workflow, paths=path, file=file, note=note
    )
    _act(request, no_sandbox, as_json)


@runs.command()
def show(id: RunId, as_json: JsonFlag = False) -> None:
    """One run, with its steps, evidence, tokens and history."""
    connection = Connection()
    (run,) = connection.call(api.WORKFLOW, api.WorkflowCall(id=id)).runs
    print_reply(run, display.details(run, is_advancing=is_advancing(connection.checkout, id)), as_json)


@runs.command()
def complete(
    id: RunId,
    step: Annotated[str, typer.Argument(help="The step that you have done.")],
    approve: Annotated[bool | None, typer.Option("--approve/--reject", help="For a step that is a verdict.")] = None,
    file: Annotated[str | None, typer.Option(help="What you wrote, from the repository's root.")] = None,
    role: Annotated[
        str | None,
        typer.Option(
            "--for", metavar="ROLE", help="Stand in for this role only, and not for all that the step awaits."
        ),
    ] = None,
    note: Note = None,
    no_sandbox: NoSandbox = False,
    as_json: JsonFlag = False,
) -> None:
    """Complete a step that is yours, or stand in for an agent. Exits 1 if its commands or the gate fail."""
    outcome = None if approve is None else "approved" if approve else "rejected"
    request = api.WorkflowCall(action="complete", id=id, step=step, outcome=outcome, file=file, note=note, role=role)
    _act(request, no_sandbox, as_json)


@runs.command()
def advance(id: RunId, no_sandbox: NoSandbox = False, as_json: JsonFlag = False) -> None:
    """Do what a run waits for on this machine: its worktree, its commands or its commit. Exits 1 if one fails."""
    connection = Connection()
    _print_outcome(acting.catch_up(connection, show_run(connection.client, id), sandbox=not no_sandbox), as_json)


@runs.command()
def unblock(id: RunId, note: Note = None, no_sandbox: NoSandbox = False, as_json: JsonFlag = False) -> None:
    """Grant a blocked run its rounds again."""
    connection = Connection()
    reply = as_received(connection.call(api.RUN_UNBLOCK, api.RunUnblock(id=id, note=note)))
    _print_outcome(acting.follow(connection, reply, sandbox=not no_sandbox), as_json)


@runs.command()
def cancel(id: RunId, note: Note = None, as_json: JsonFlag = False) -> None:
    """End a run. Its work stays: on its branch if it has one, and otherwise in the checkout."""
    _act(api.WorkflowCall(action="cancel", id=id, note=note), no_sandbox=False, as_json=as_json)


@runs.command()
def content(
    id: RunId, file: Annotated[list[str] | None, typer.Option(help="The file that you are about to hand on.")] = None
) -> None:
    """Print the fingerprints of a run's files as JSON: the `content` argument, for a client without the bridge."""
    connection = Connection()
    print(to_json(run_content(connection.client, connection.checkout, id, file or [])))


@runs.command()
def check_commit() -> None:
    """Exit 1, saying why, unless what is staged may be committed. Git's pre-commit hook runs this."""
    checkout = find_checkout()
    if commit_hook.is_runs_own_commit(checkout):
        return
    connection = Connection(checkout)
    try:
        require_approved_commit(connection.client, checkout)
    except Conflict as refusal:
        has_worktrees = connection.call(PROJECT_GET, NoArguments()).policy.get("workflow", {}).get("worktrees", False)
        raise commit_hook.explain_refusal(checkout, refusal, has_worktrees=has_worktrees) from refusal


runs.command()(land)
runs.command()(clean)


def _act(request: api.WorkflowCall, no_sandbox: bool, as_json: bool) -> None:
    outcome = acting.act(Connection(), request.arguments(), sandbox=not no_sandbox)
    _print_outcome(outcome, as_json, is_new=request.action == "start")


def _print_outcome(outcome: Outcome, as_json: bool, *, is_new: bool = False) -> None:
    reply = api.Runs.model_validate(outcome.reply, extra="allow")
    state = None if outcome.failed else display.summary(reply.runs[0])
    place = display.whereabouts(reply.runs[0]) if is_new and not outcome.failed else None
    print_reply(reply, join_present(" ", reply.note, state, place, reply.pending), as_json)
    if outcome.failed:
        raise typer.Exit(1)
