"""Collects the commands, and turns an error into one line and an exit status."""

import importlib
import json
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from teamgraph_core.errors import TeamgraphError
from teamgraph_core.redaction import redact

# Each command under its heading in `--help`, with the module of `commands` that holds it.
_SECTIONS = {
    "Getting started": {
        "init": "setup",
        "demo": "demo",
        "dashboard": "dashboard",
        "doctor": "doctor",
        "uninstall": "setup",
    },
    "The stack": {"up": "stack", "down": "stack", "status": "stack", "serve": "stack", "mcp": "stack"},
    "Memory": {
        "search": "operations",
        "index": "index",
        "capture": "capture",
        "ask": "experts",
        "experts": "experts",
        "export": "export",
        "call": "operations",
    },
    "The team": {
        "team": "team",
        "apply": "policy",
        "run": "runs",
        "board": "board",
        "reservations": "board",
        "debate": "debates",
    },
    "Messages": {"send": "talk", "reply": "talk", "inbox": "talk", "traffic": "talk", "channel": "talk"},
    "Rules": {"rules": "rules", "gate": "gate", "import": "importing"},
    "Access": {"login": "access", "people": "access", "token": "access", "tokens": "access", "bootstrap": "access"},
    "Upkeep": {"maintain": "maintain", "backup": "backup", "restore": "backup", "projects": "projects"},
}
_MODULES = {name: module for section in _SECTIONS.values() for name, module in section.items()}


class _InSections(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, _MODULES))
        for heading, names in _SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), self.commands[name].get_short_help_str(200)) for name in names])


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"teamgraph {version('teamgraph')}")
        raise typer.Exit


def build(wanted: str = "") -> typer.Typer:
    """Every command, or only the module of the `wanted` one: loading them all is a third of the start-up time."""
    app = typer.Typer(
        cls=_InSections,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )

    @app.callback()
    def teamgraph(
        version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
    ) -> None:
        """Turns coding agents into a team that talks, remembers and keeps to its rules."""

    for module in [_MODULES[wanted]] if wanted in _MODULES else dict.fromkeys(_MODULES.values()):
        app.add_typer(importlib.import_module(f"teamgraph_cli.commands.{module}").app)
    return app


def run(app: typer.Typer) -> None:
    try:
        app(prog_name="teamgraph")
    except TeamgraphError as error:
        if "--json" in sys.argv:
            print(redact(json.dumps(error.to_wire())))
        sys.exit(f"teamgraph: {redact(error.message)}")
