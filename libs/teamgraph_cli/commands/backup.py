"""Backing up and restoring."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from teamgraph_cli.output import JsonFlag, YesFlag, print_json, printable
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.local.home import home, private_folder
from teamgraph_runtime.startup import import_nats_without_websockets

app = typer.Typer()


@app.command()
def backup(
    target: Annotated[str, typer.Argument(metavar="FILE", help="The archive to write, or a folder to write it in.")],
    as_json: JsonFlag = False,
) -> None:
    """Write the whole deployment to one archive, while it runs."""
    import_nats_without_websockets()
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
    import_nats_without_websockets()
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
