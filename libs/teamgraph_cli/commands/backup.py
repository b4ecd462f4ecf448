"""`teamgraph backup` and `teamgraph restore`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from teamgraph_cli import backups
from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, YesFlag, print_reply, printable
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.local.home import home, private_folder
from teamgraph_runtime.archive.transfer import dated_name

app = typer.Typer()


@app.command()
def backup(
    target: Annotated[str, typer.Argument(metavar="FILE", help="The archive to write, or a folder to write it in.")],
    as_json: JsonFlag = False,
) -> None:
    """Write the whole deployment to one archive, while it runs."""
    file = Path(target)
    # Path drops the slash that says that a folder is meant, and every backup would then replace the last.
    if target.endswith("/") or file.is_dir():
        file /= dated_name("teamgraph")
    contents = backups.back_up(backups.connect_as_owner(), file)
    size = file.stat().st_size
    text = f"Wrote {file} ({size / 1e6:,.2f} MB): {backups.describe(contents)}."
    print_reply({"file": str(file), "bytes": size, **contents.to_wire()}, text, as_json)


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="An archive from `teamgraph backup`.")],
    check: Annotated[bool, typer.Option("--check", help="Only say whether it is whole, and what it holds.")] = False,
    undo_copy: Annotated[bool, typer.Option(help="First back up what is about to be replaced.")] = True,
    yes: YesFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Replace the deployment's data with an archive's. People and tokens are added to those it has."""
    with backups.open_checked(file) as (archive, contents):
        summary = backups.describe(contents)
        if check:
            print_reply(contents.to_wire(), f"{file} is whole: {summary}.", as_json)
            return
        connection = backups.connect_as_owner()
        url, existing = connection.client.url, backups.existing_data(connection)
        if existing and not yes and sys.stdin.isatty():
            question = f"Replace all of {url} ({', '.join(existing)}) with {summary}?"
            typer.confirm(printable(question), abort=True, err=True)
        copy = _write_undo_copy(connection) if existing and undo_copy else None
        backups.restore(connection, archive, contents)
    print_reply({"url": url, "undo_copy": copy, **contents.to_wire()}, f"Restored to {url}: {summary}.", as_json)


def _write_undo_copy(connection: Connection) -> str:
    copy = private_folder(home() / "backups") / dated_name("before-restore")
    try:
        backups.back_up(connection, copy)
    except TeamgraphError as error:
        advice = "Nothing was changed. To restore without a copy of the present data, pass --no-undo-copy."
        raise type(error)(f"{error.message} {advice}") from error
    print(f"To undo this restore: teamgraph restore {shlex.quote(str(copy))}", file=sys.stderr)
    return str(copy)
