"""`teamgraph init` and `teamgraph uninstall`."""

from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from teamgraph_cli import commit_hook, setup
from teamgraph_cli.commands.index import describe_history, index_history, progress_bar
from teamgraph_cli.commands.sessions import offer_import
from teamgraph_cli.connection import Connection
from teamgraph_cli.discovery.trial import Attempt
from teamgraph_cli.installation import compile_hooks
from teamgraph_cli.output import JsonFlag, print_reply, printable, to_json
from teamgraph_cli.policy import apply_policy
from teamgraph_cli.team_setup import new_team
from teamgraph_cli.wiring.clients import CLIENTS, ClientName, found_clients
from teamgraph_cli.wiring.edits import Edit, plan_uninstall
from teamgraph_core.indexing.sync import sync
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_core.workspace.project_ids import claimed_id

app = typer.Typer()

DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the changes, and make none.")]

_COPIED_ID = (
    "The id {old} is that of a project with another git history, so this repository gets its own: {new}. "
    "If they are one project, put the old id back in teamgraph.toml and run `teamgraph init --same-project`."
)
_CAPTURE_NOTICE = """\

From now on, this project's memory at {url} captures your prompts, the agents' replies,
the paths they read and edit, and the commands they run. Secrets are redacted first, and tool output
is never captured. `teamgraph capture` makes that private, pauses it, or forgets a session."""
_NO_CLIENT = "No agent client was found. Name one with --client."


@app.command()
def init(
    client: Annotated[
        list[ClientName] | None, typer.Option(help="A client to wire up. Left out, all that are found.")
    ] = None,
    team: Annotated[
        bool, typer.Option("--team", help="Write a team's six roles, workflow and commands into teamgraph.toml.")
    ] = False,
    trial: Annotated[bool, typer.Option(help="With --team, try the test, lint and set-up commands first.")] = True,
    index: Annotated[bool, typer.Option(help="Index the repository now.")] = True,
    same_project: Annotated[
        bool, typer.Option("--same-project", help="Keep the id in teamgraph.toml, though its git history is another.")
    ] = False,
    dry_run: DryRun = False,
    as_json: JsonFlag = False,
) -> None:
    """Register this repository, index it, and wire up agent clients. Safe to run again."""

    def say(line: str) -> None:
        typer.echo(printable(line), err=as_json)

    checkout = find_checkout()
    clients = list(dict.fromkeys(map(str, client))) if client else found_clients(checkout.root)
    added = new_team(checkout) if team else None
    edits = setup.plan(checkout, clients, team=added)
    if not dry_run:
        setup.start_if_local(say)
    new_id = "" if same_project else setup.replacement_id(checkout, ask_server=not dry_run)
    if new_id:
        say(_COPIED_ID.format(old=claimed_id(checkout), new=new_id))
        edits = setup.plan(checkout, clients, team=added, new_id=new_id)
    if dry_run:
        _print_plan(edits, as_json)
        return
    setup.register(checkout, new_id)
    _apply(edits, quiet=as_json)
    connection = Connection(checkout, as_person=True)
    if edits and clients:
        say(setup.what_to_commit())
    # The trial follows the edits, since a linter may read the files that they wrote.
    attempts = added.settle_commands(say, trial=trial) if added else []
    compile_hooks()
    project = apply_policy(connection)
    say(f"The project {project.name} ({project.id}) is registered, and teamgraph.toml is in force.")
    files = _index(connection, say, quiet=as_json) if index else None
    for name in clients:
        say(f"{CLIENTS[name].title} is wired up: {CLIENTS[name].next_step}.")
    if team and clients:
        say("The roles are in teamgraph.toml. `teamgraph team up` starts an agent for each.")
    if added:
        say(added.closing_words())
    say(_CAPTURE_NOTICE.format(url=connection.client.url) if clients else _NO_CLIENT)
    offer_import(connection, say, may_ask=bool(edits) and not as_json)
    if as_json:
        reply = {"project": project.id, "clients": clients, "changes": _changes(edits), "files_indexed": files}
        print(to_json(reply | {"trial": list(map(_attempt_reply, attempts))} if added else reply))


@app.command()
def uninstall(
    client: Annotated[list[ClientName] | None, typer.Option(help="Only this client. Left out, all of them.")] = None,
    dry_run: DryRun = False,
    as_json: JsonFlag = False,
) -> None:
    """Take Teamgraph out of this repository's client settings. Its memory and teamgraph.toml stay."""
    checkout = find_checkout()
    edits = plan_uninstall(checkout.root, client or CLIENTS)
    if dry_run:
        _print_plan(edits, as_json)
        return
    _apply(edits, quiet=as_json)
    if not client:
        commit_hook.remove(checkout)
    text = "teamgraph.toml and the project's memory stay. `teamgraph down` stops the local stack."
    print_reply({"changes": _changes(edits)}, text, as_json)


def _index(connection: Connection, say: Callable[[str], None], *, quiet: bool) -> int:
    with progress_bar(quiet) as progress:
        synced = sync(connection, connection.checkout, progress=progress)
    later = " Their vectors follow in the background." if synced.vectors_pending else ""
    say(f"Files that are indexed and searchable: {synced.files:,}.{later}")
    for line in (*describe_history(index_history(connection, synced)), *synced.notices):
        say(line)
    for path, error in synced.failed.items():
        say(f"Failed: {path}: {error}")
    return synced.files


def _apply(edits: Sequence[Edit], *, quiet: bool) -> None:
    for edit in edits:
        edit.apply()
    if not quiet:
        print("\n".join(f"{edit.verb.capitalize()}d {edit.name}" for edit in edits) or "No file needed changing.")


def _print_plan(edits: Sequence[Edit], as_json: bool) -> None:
    diffs = "".join(f"Would {edit.verb} {edit.name}:\n{edit.diff()}\n\n" for edit in edits)
    text = f"{diffs}Nothing was changed." if edits else "No file needs changing."
    print_reply({"changes": _changes(edits)}, text, as_json)


def _attempt_reply(attempt: Attempt) -> dict[str, object]:
    return {**vars(attempt), "command": attempt.command.name, "line": attempt.command.line}


def _changes(edits: Sequence[Edit]) -> dict[str, str]:
    return {edit.name: edit.verb for edit in edits}
