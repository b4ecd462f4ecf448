"""Plugging a repository and its agent clients in, and taking them out again."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from teamgraph_cli.installation import compile_hooks
from teamgraph_cli.output import JsonFlag, print_json, printable
from teamgraph_core.workspace.checkout import find_checkout

if TYPE_CHECKING:
    from teamgraph_cli.connection import Connection
    from teamgraph_cli.wiring.edits import Edit

app = typer.Typer()


class Client(StrEnum):
    claude = "claude"
    codex = "codex"
    gemini = "gemini"
    cursor = "cursor"


DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the changes, and make none.")]

_CAPTURED = """\

From now on, this project's memory at {url} captures your prompts, the agents' replies,
the paths they read and edit, and the commands they run. Secrets are redacted first, and tool output
is never captured. `teamgraph capture` makes that private, pauses it, or forgets a session."""


@app.command()
def init(
    client: Annotated[
        list[Client] | None, typer.Option(help="A client to wire up. Left out, all that are found.")
    ] = None,
    team: Annotated[bool, typer.Option("--team", help="Write the six roles of a team into teamgraph.toml.")] = False,
    index: Annotated[bool, typer.Option(help="Index the repository now.")] = True,
    same_project: Annotated[
        bool, typer.Option("--same-project", help="Keep the id in teamgraph.toml, though its git history is another.")
    ] = False,
    dry_run: DryRun = False,
    as_json: JsonFlag = False,
) -> None:
    """Register this repository, index it, and wire up agent clients. Safe to run again."""
    from teamgraph_cli import setup
    from teamgraph_cli.connection import Connection
    from teamgraph_cli.policy import apply_policy
    from teamgraph_cli.wiring.clients import CLIENTS, found_clients

    def say(line: str) -> None:
        typer.echo(printable(line), err=as_json)

    checkout = find_checkout()
    clients = list(dict.fromkeys(map(str, client))) if client else found_clients(checkout.root)
    edits = setup.plan(checkout, clients, team=team)
    if not dry_run:
        setup.start_if_local(say)
    new_id = "" if same_project else setup.id_in_place_of_a_copy(checkout, ask=not dry_run)
    if new_id:
        say(setup.COPIED.format(old=checkout.claimed_id(), new=new_id))
        edits = setup.plan(checkout, clients, team=team, new_id=new_id)
    if dry_run:
        _show_plan(edits, as_json)
        return
    setup.register(checkout, new_id)
    _apply(edits, quiet=as_json)
    connection = Connection(checkout, as_person=True)
    if edits and clients:
        say(setup.what_to_commit())
    compile_hooks()
    project = apply_policy(connection)
    say(f"The project {project['name']} ({project['id']}) is registered, and teamgraph.toml is in force.")
    files = _index(connection, say, quiet=as_json) if index else None
    for name in clients:
        say(f"{CLIENTS[name].title} is wired up: {CLIENTS[name].next_step}.")
    if team and clients:
        say("The roles are in teamgraph.toml. `teamgraph team up` starts an agent for each.")
    say(
        _CAPTURED.format(url=connection.client.url) if clients else "No agent client was found. Name one with --client."
    )
    if as_json:
        print_json({"project": project["id"], "clients": clients, "changes": _changes(edits), "files_indexed": files})


@app.command()
def uninstall(
    client: Annotated[list[Client] | None, typer.Option(help="Only this client. Left out, all of them.")] = None,
    dry_run: DryRun = False,
    as_json: JsonFlag = False,
) -> None:
    """Take Teamgraph out of this repository's client settings. Its memory and teamgraph.toml stay."""
    from teamgraph_cli import commit_hook
    from teamgraph_cli.wiring.edits import plan_uninstall

    edits = plan_uninstall(find_checkout().root, map(str, client or Client))
    if dry_run:
        _show_plan(edits, as_json)
        return
    _apply(edits, quiet=as_json)
    if not client:
        commit_hook.remove(find_checkout())
    if as_json:
        print_json({"changes": _changes(edits)})
    else:
        print("teamgraph.toml and the project's memory stay. `teamgraph down` stops the local stack.")


def _index(connection: "Connection", say: Callable[[str], None], *, quiet: bool) -> int:
    from teamgraph_cli.commands.index import progress_bar
    from teamgraph_core.indexing.sync import sync

    with progress_bar(quiet) as progress:
        synced = sync(connection.call, connection.checkout, progress=progress)
    later = " Their vectors follow in the background." if synced.vectors_pending else ""
    say(f"Files that are indexed and searchable: {synced.files:,}.{later}")
    for path, error in synced.failed.items():
        say(f"Failed: {path}: {error}")
    return synced.files


def _apply(edits: Sequence["Edit"], *, quiet: bool) -> None:
    for edit in edits:
        edit.apply()
    if not quiet:
        print("\n".join(f"{edit.verb.capitalize()}d {edit.name}" for edit in edits) or "No file needed changing.")


def _show_plan(edits: Sequence["Edit"], as_json: bool) -> None:
    if as_json:
        print_json({"changes": _changes(edits)})
        return
    for edit in edits:
        print(printable(f"Would {edit.verb} {edit.name}:\n{edit.diff()}\n"))
    print("Nothing was changed." if edits else "No file needs changing.")


def _changes(edits: Sequence["Edit"]) -> dict[str, str]:
    return {edit.name: edit.verb for edit in edits}
