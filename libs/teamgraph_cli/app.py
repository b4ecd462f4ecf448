"""Collects the commands, and turns an error into one line and an exit status."""

import importlib
import json
import sys
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from teamgraph_core.errors import TeamgraphError
from teamgraph_core.redaction import redact

# Each command under its heading in `--help`, with the module of `commands` that holds it and the first sentence of
# its help. That sentence is repeated here because importing every module would add seconds to `--help`.
_SECTIONS = {
    "Getting started": {
        "init": ("setup", "Register this repository, index it, and wire up agent clients."),
        "demo": ("demo", "Watch six scripted agents ship a change, and a false claim be caught."),
        "dashboard": ("dashboard", "Open the dashboard in a browser, signed in as you."),
        "doctor": ("doctor", "Try every link from the agent clients to the store, and say how to mend a broken one."),
        "uninstall": ("setup", "Take Teamgraph out of this repository's client settings."),
    },
    "The stack": {
        "up": ("stack", "Run the local stack: a private NATS server and every service."),
        "down": ("stack", "Stop the local stack."),
        "status": ("status", "Show the processes, backlogs, problems and runs' worktrees."),
        "serve": ("serve", "Run services against the bus at TEAMGRAPH_NATS_URL."),
        "mcp": ("serve", "Serve MCP on standard input and output, for an agent's client to start."),
    },
    "Memory": {
        "search": ("search", "Search this project's code, notes, conversations, commits and team knowledge."),
        "index": ("index", "Make this repository's code, docs and commits searchable."),
        "recap": ("recap", "Show where your last session stopped, on each branch."),
        "capture": ("capture", "Show, limit or undo what the hooks capture in this repository."),
        "sessions": ("sessions", "Import this repository's earlier conversations with agents."),
        "ask": ("experts", "Ask an expert, and wait for the answer."),
        "experts": ("experts", "List, clear or import experts."),
        "export": ("export", "Write the notes and journal that you may read as Markdown, for Obsidian."),
        "call": ("search", "Call an operation and print its reply as JSON."),
    },
    "The team": {
        "team": ("team", "Run a team of agents, each in its own tmux window and sandbox."),
        "apply": ("policy", "Put teamgraph.toml into force."),
        "run": ("runs", "Start, follow, unblock or cancel runs of a workflow."),
        "work": ("work", "Take a change to a branch that is ready to land, with headless clients."),
        "board": ("board", "See and change the task board."),
        "reservations": ("board", "See who has reserved which files, and take or release reservations."),
        "debate": ("debates", "Open, read and judge debates."),
    },
    "Messages": {
        "send": ("messages", "Send a message, which wakes its recipient."),
        "reply": ("messages", "Answer a request in your inbox."),
        "inbox": ("messages", "Read your new mail, and see which requests still wait for you."),
        "traffic": ("messages", "Show the team's messages, with the requests of steps, tasks and debates."),
        "channel": ("messages", "Read a channel, or post to it."),
    },
    "Rules": {
        "rules": ("rules", "See, change and waive the team's rules, and confirm proposals."),
        "gate": ("gate", "Hold this branch's commits against the team's rules."),
        "import": ("importing", "Copy in the graph of team-knowledge-graph."),
    },
    "Access": {
        "login": ("access", "Join a shared deployment with an invitation, and use it from now on."),
        "people": ("access", "Invite, list and remove people."),
        "token": ("access", "Print a new token for an agent in this project."),
        "tokens": ("access", "List and revoke tokens, and make one for CI."),
        "bootstrap": ("access", "Invite the first owner."),
    },
    "Upkeep": {
        "maintain": ("maintain", "Run the hourly maintenance cycle now, and show its report."),
        "backup": ("backup", "Write the whole deployment to one archive, while it runs."),
        "restore": ("backup", "Replace the deployment's data with an archive's."),
        "projects": ("projects", "List and forget projects."),
    },
}
_MODULES = {name: module for section in _SECTIONS.values() for name, (module, _) in section.items()}


class _SectionedGroup(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, _MODULES))
        for heading, commands in _SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), summary) for name, (_, summary) in commands.items()])


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"teamgraph {version('teamgraph')}")
        raise typer.Exit


def build(command: str | None = None) -> typer.Typer:
    """Build the application with only the module that holds `command`, or by default with every module."""
    app = typer.Typer(
        cls=_SectionedGroup,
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

    if command is None or command in _MODULES:
        for module in [_MODULES[command]] if command else dict.fromkeys(_MODULES.values()):
            app.add_typer(importlib.import_module(f"teamgraph_cli.commands.{module}").app)
    else:
        # No command will run, but typer needs their names to suggest one for a misspelling.
        for name in _MODULES:
            app.command(name)(lambda: None)
    return app


def run(app: typer.Typer) -> None:
    try:
        app(prog_name="teamgraph")
    except TeamgraphError as error:
        _exit_with(error)
    except ValueError as error:
        # A request's model may have refused an argument. Imported late, so that `--help` loads no pydantic.
        from pydantic import ValidationError

        from teamgraph_contracts.models import refusal

        if not isinstance(error, ValidationError):
            raise
        _exit_with(refusal(error))


def _exit_with(error: TeamgraphError) -> NoReturn:
    if "--json" in sys.argv:
        print(redact(json.dumps(error.to_wire())))
    sys.exit(f"teamgraph: {redact(error.message)}")
