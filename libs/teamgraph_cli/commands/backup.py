"""Backing up, restoring, and forgetting a project."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, print_json, print_table, printable
from teamgraph_core.errors import Invalid, TeamgraphError
from teamgraph_core.home import home, private_folder

app = typer.Typer()
projects = typer.Typer(no_args_is_help=True, help="List and forget projects.")
app.add_typer(projects, name="projects")

YesFlag = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


@app.command()
def backup(
    target: Annotated[str, typer.Argument(metavar="FILE", help="The archive to write, or a folder to write it in.")],
    as_json: JsonFlag = False,
) -> None:
    """Write the whole deployment to one archive, while it runs."""
    from teamgraph_cli.backups import Remote, describe
    from teamgraph_runtime.archive.transfer import dated_name

    file = Path(target)
    # Path drops the slash that says that a folder is meant, and every backup would then replace the last.
    if target.endswith("/") or file.is_dir():
        file /= dated_name("teamgraph")
    contents = Remote().back_up(file)
    size = file.stat().st_size
    if as_json:
        print_json({"file": str(file), "bytes": size, **contents.to_wire()})
    else:
        print(f"Wrote {file} ({size / 1e6:,.2f} MB): {describe(contents)}.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="An archive from `teamgraph backup`.")],
    check: Annotated[bool, typer.Option("--check", help="Only say whether it is whole, and what it holds.")] = False,
    undo_copy: Annotated[bool, typer.Option(help="First back up what is about to be replaced.")] = True,
    yes: YesFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Replace the deployment's data with an archive's. People and tokens are added to those it has."""
    from teamgraph_cli.backups import Remote, checked, describe

    with checked(file) as (archive, contents):
        if check:
            print_json(contents.to_wire()) if as_json else print(f"{file} is whole: {describe(contents)}.")
            return
        remote, copy = Remote(), None
        if at_stake := remote.at_stake():
            if not yes and sys.stdin.isatty():
                names = printable(", ".join(at_stake))
                typer.confirm(f"Replace all of {remote.url} ({names}) with {describe(contents)}?", abort=True, err=True)
            copy = _undo_copy(remote.back_up) if undo_copy else None
        remote.restore(archive, contents)
    if as_json:
        print_json({"url": remote.url, "undo_copy": copy and str(copy), **contents.to_wire()})
    else:
        print(f"Restored to {remote.url}: {describe(contents)}.")


@projects.command("list")
def list_projects(as_json: JsonFlag = False) -> None:
    """Show every project of the deployment."""
    listed = Connection(as_person=True).call("project_list")
    rows = [(each["id"], each["name"], each.get("git_url") or each.get("path")) for each in listed["projects"]]
    print_json(listed) if as_json else print_table(("ID", "NAME", "SOURCE"), rows)


@projects.command()
def forget(
    project: Annotated[str, typer.Argument(help="Its id or name.")], yes: YesFlag = False, as_json: JsonFlag = False
) -> None:
    """Delete a project for good: its memory, index, messages, board, queued work and agents' tokens."""
    connection = Connection(as_person=True)
    known = connection.call("project_list")["projects"]
    ids = [each["id"] for each in known if each["id"] == project]
    ids = ids or [each["id"] for each in known if each["name"] == project] or [project]
    if len(ids) > 1:
        raise Invalid(f"Several projects have the name {project!r}. Give an id: {', '.join(ids)}.")
    if not yes:
        if not sys.stdin.isatty():
            raise Invalid("Forgetting a project cannot be undone. Pass --yes to go ahead.")
        typer.confirm(f"Delete all that {connection.client.url} holds of {project}, for good?", abort=True, err=True)
    connection.call("project_forget", {"id": ids[0]}, timeout_s=610)
    print_json({"forgotten": ids[0]}) if as_json else print(f"{project} is forgotten. Earlier backups still hold it.")


def _undo_copy(back_up: Callable[[Path], object]) -> Path:
    from teamgraph_runtime.archive.transfer import dated_name

    copy = private_folder(home() / "backups") / dated_name("before-restore")
    try:
        back_up(copy)
    except TeamgraphError as error:
        advice = "Nothing was changed. To restore without a copy of the present data, pass --no-undo-copy."
        raise type(error)(f"{error.message} {advice}") from error
    print(f"To undo this restore: teamgraph restore {shlex.quote(str(copy))}", file=sys.stderr)
    return copy
