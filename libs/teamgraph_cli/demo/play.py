"""Sets the stage, connects the six clients and runs the script."""

import asyncio
from contextlib import AsyncExitStack, nullcontext
from dataclasses import replace
from pathlib import Path

import typer

from teamgraph_cli.demo import actor, script
from teamgraph_cli.demo.stage import Stage, build_repository, existing_stack, own_stack
from teamgraph_cli.team.sandbox import require_bubblewrap
from teamgraph_core.errors import TeamgraphError

_OPENING = """\
Six scripted agents (neo, dev, doc, rev, val, admin) add discounts to a small shop. No model is involved:
their choices are fixed. The MCP clients, the stack, the files and every line marked │ are real."""


def play(keep: Path | None, *, sandbox: bool, pause_s: float) -> None:
    if sandbox:
        require_bubblewrap()
    typer.echo(_OPENING)
    with nullcontext(existing_stack(keep)) if keep else own_stack() as plain:
        stage = replace(plain, sandbox=sandbox, pause_s=pause_s)
        build_repository(stage)
        if failure := asyncio.run(_perform(stage)):
            raise failure
    if keep:
        typer.echo(
            f"\nThe project stays. In {keep}, try `teamgraph run show 1`, `teamgraph board` and `teamgraph traffic`."
        )
    else:
        typer.echo("\nThe stack and the repository are gone again. `teamgraph init --team` sets up a team of your own.")


async def _perform(stage: Stage) -> TeamgraphError | None:
    """A failure is returned, because the clients' task groups would bury a raised one in exception groups."""
    async with AsyncExitStack() as clients:
        actors = [await clients.enter_async_context(actor.connect(stage, name)) for name in script.Cast._fields]
        try:
            await script.perform(stage, script.Cast(*actors))
        except TeamgraphError as error:
            return error
    return None
