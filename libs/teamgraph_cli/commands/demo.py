"""`teamgraph demo`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()

_READING_PAUSE_S = 0.6


@app.command()
def demo(
    keep: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Use your own stack, make the repository here, and leave both as they end."
        ),
    ] = None,
    sandbox: Annotated[bool, typer.Option("--sandbox", help="Run each agent in its sandbox (Linux).")] = False,
    fast: Annotated[bool, typer.Option("--fast", help="Do not pause for reading.")] = False,
) -> None:
    """Watch six scripted agents take a change through the ten steps. It needs no model and no key."""
    from teamgraph_cli.demo.play import play

    play(keep, sandbox=sandbox, pause_s=0 if fast or not sys.stdout.isatty() else _READING_PAUSE_S)
