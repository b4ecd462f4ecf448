"""Collects the commands, and turns an error into one line and an exit status."""

import importlib
import json
import pkgutil
import sys
from typing import Annotated

import typer

from teamgraph_cli import commands
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.redaction import redact


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"teamgraph {version('teamgraph')}")
        raise typer.Exit


def build() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

    @app.callback()
    def teamgraph(
        version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
    ) -> None:
        """Turns coding agents into a team that talks, remembers and keeps to its rules."""

    for module in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}."):
        app.add_typer(importlib.import_module(module.name).app)
    return app


def main() -> None:
    try:
        build()(prog_name="teamgraph")
    except TeamgraphError as error:
        if "--json" in sys.argv:
            print(redact(json.dumps(error.to_wire())))
        sys.exit(f"teamgraph: {redact(error.message)}")
