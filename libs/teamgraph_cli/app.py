"""Collects the commands, and turns an error into one line and an exit status."""

import importlib
import json
import sys
from typing import Annotated

import typer

from teamgraph_core.errors import TeamgraphError
from teamgraph_core.redaction import redact

# The modules of `commands` and what each offers, in the order of `--help`.
_COMMANDS = {
    "stack": ("up", "down", "status", "serve", "mcp"),
    "setup": ("init", "uninstall"),
    "policy": ("apply",),
    "doctor": ("doctor",),
    "demo": ("demo",),
    "index": ("index",),
    "operations": ("call", "search"),
    "capture": ("capture",),
    "dashboard": ("dashboard",),
    "team": ("team",),
    "talk": ("send", "reply", "inbox", "traffic", "channel"),
    "board": ("board", "reservations"),
    "debates": ("debate",),
    "runs": ("run",),
    "experts": ("ask", "experts"),
    "rules": ("rules",),
    "gate": ("gate",),
    "access": ("token", "login", "bootstrap", "people", "tokens"),
    "maintain": ("maintain",),
    "backup": ("backup", "restore", "projects"),
    "export": ("export",),
    "importing": ("import",),
}


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"teamgraph {version('teamgraph')}")
        raise typer.Exit


def build(wanted: str = "") -> typer.Typer:
    """Every command, or only the module of the `wanted` one: loading them all is a third of the start-up time."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

    @app.callback()
    def teamgraph(
        version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
    ) -> None:
        """Turns coding agents into a team that talks, remembers and keeps to its rules."""

    for module in [module for module, names in _COMMANDS.items() if wanted in names] or _COMMANDS:
        app.add_typer(importlib.import_module(f"teamgraph_cli.commands.{module}").app)
    return app


def run(app: typer.Typer) -> None:
    try:
        app(prog_name="teamgraph")
    except TeamgraphError as error:
        if "--json" in sys.argv:
            print(redact(json.dumps(error.to_wire())))
        sys.exit(f"teamgraph: {redact(error.message)}")
