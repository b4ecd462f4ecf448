"""`teamgraph serve` and `teamgraph mcp`. Their processes last, so neither loads what only the other needs."""

import os
from pathlib import Path
from typing import Annotated

import typer

from teamgraph_runtime.startup import gc_frozen_imports, import_nats_without_websockets

app = typer.Typer()


@app.command()
def serve(services: Annotated[list[str], typer.Argument(help="Such as gateway, broker or memory.")]) -> None:
    """Run services against the bus at TEAMGRAPH_NATS_URL."""
    with gc_frozen_imports():
        import_nats_without_websockets()
        from teamgraph_runtime import lifecycle

    lifecycle.serve(services)


@app.command()
def mcp(
    directory: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="The repository, if not the current folder.")
    ] = None,
) -> None:
    """Serve MCP on standard input and output, for an agent's client to start."""
    from teamgraph_cli.bridge.relay import main

    if directory:
        os.chdir(directory)
    main()
