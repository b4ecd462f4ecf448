"""`teamgraph demo`."""

import asyncio
import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from teamgraph_cli.demo.environment import build_repository, existing_stack, temporary_stack
from teamgraph_cli.demo.script import run_script
from teamgraph_cli.team.isolation import require_bubblewrap

app = typer.Typer()

_READING_PAUSE_S = 0.6
_OPENING = """\
Six scripted agents (neo, dev, doc, rev, val, admin) add discounts to a small shop. No model is involved:
their choices are fixed. The MCP clients, the stack, the files and every line marked │ are real."""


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
    """Watch six scripted agents ship a change, and a false claim be caught. It needs no model and no key."""
    if sandbox:
        require_bubblewrap()
    typer.echo(_OPENING)
    with nullcontext(existing_stack(keep)) if keep else temporary_stack() as plain:
        build_repository(plain)
        pause_s = 0 if fast or not sys.stdout.isatty() else _READING_PAUSE_S
        asyncio.run(run_script(replace(plain, sandbox=sandbox, pause_s=pause_s)))
    if keep:
        print(f"\nThe project stays. In {keep}, try `teamgraph run show 1`, `teamgraph board` and `teamgraph traffic`.")
    else:
        print("\nThe stack and the repository are gone again. `teamgraph init --team` sets up a team of your own.")
