"""`teamgraph team`: a team of agents in tmux, and what its members ask for from their sandboxes."""

import base64
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, print_reply, table
from teamgraph_cli.team import rpc
from teamgraph_cli.team.member import run_in_sandbox
from teamgraph_cli.team.team import StartOptions, Team
from teamgraph_cli.wiring.clients import ClientName
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import loans as api
from teamgraph_core.errors import Invalid, NotFound
from teamgraph_core.workspace.checkout import Checkout, find_checkout
from teamgraph_core.workspace.run_worktrees import read_marker
from teamgraph_hook.guard.sandbox import in_sandbox

app = typer.Typer()
team = typer.Typer(no_args_is_help=True, help="Run a team of agents, each in its own tmux window and sandbox.")
app.add_typer(team, name="team")

_IF_READ_ONLY = (
    "If the sandbox refused a write: add its folder to the role's `scratch` or `paths` in teamgraph.toml, or use "
    "`teamgraph team put` for a file that the role may change."
)

Agent = Annotated[str, typer.Argument(help="The agent's name.")]
ClientOption = Annotated[ClientName | None, typer.Option(help="For agents that have no client in teamgraph.toml.")]
SandboxFlag = Annotated[
    bool | None, typer.Option("--sandbox/--no-sandbox", help="Run inside bubblewrap. On Linux, that is the default.")
]


@team.command()
def up(
    agents: Annotated[list[str] | None, typer.Argument(help="Left out, the whole team.")] = None,
    client: ClientOption = None,
    sandbox: SandboxFlag = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Begin new conversations instead of resuming.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Start the agents of teamgraph.toml. After a reboot, resume the team as it was."""
    _print_started(Team().up(agents or [], client, sandbox, fresh=fresh), as_json)


@team.command()
def spawn(
    agent: Agent,
    role: Annotated[str | None, typer.Option(help="Needed unless teamgraph.toml declares the agent.")] = None,
    client: ClientOption = None,
    sandbox: SandboxFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Start one more agent, with a new conversation."""
    _print_started(Team().spawn(agent, role, client, sandbox), as_json)


@team.command()
def close(agent: Agent, as_json: JsonFlag = False) -> None:
    """Stop one agent. Its mail waits for its next start."""
    Team().close(agent)
    print_reply({"stopped": [agent]}, f"Stopped {agent}.", as_json)


@team.command()
def down(as_json: JsonFlag = False) -> None:
    """Stop every agent. Their conversations are kept for the next `team up`."""
    stopped = Team().down()
    print_reply({"stopped": stopped}, f"Stopped {', '.join(stopped)}." if stopped else "No agent is running.", as_json)


@team.command()
def status(as_json: JsonFlag = False) -> None:
    """Who is running, and who is idle, busy or waiting for a person."""
    agents = Team().status()
    rows = [
        (
            each["name"],
            each.get("role"),
            _client(each["client"], each["sandbox"]),
            _state(each),
            _tokens(each),
            each.get("doing"),
        )
        for each in agents
    ]
    text = table(("AGENT", "ROLE", "CLIENT", "STATUS", "TOKENS", "DOING"), rows)
    if stuck := [each["name"] for each in agents if each["status"] == "blocked" or each["window"] == "exited"]:
        text += f"\n\nHave a look: teamgraph team attach {stuck[0]}"
    elif any(each["client"] and each["window"] == "none" for each in agents):
        text += "\n\nThe team was cut off, as by a reboot. `teamgraph team up` resumes it."
    print_reply({"agents": agents}, text, as_json)


@team.command()
def attach(agent: Annotated[str | None, typer.Argument(help="Whose window to show first.")] = None) -> None:
    """Watch and talk to the agents. In tmux, Ctrl-b n goes to the next one and Ctrl-b d leaves."""
    running = Team()
    if not running.tmux.windows():
        raise NotFound("No agent is running. `teamgraph team up` starts the team.")
    running.tmux.attach(running.window(agent) if agent else None)


@team.command("exec")
def run_as(agent: Agent, command: Annotated[list[str], typer.Argument(help="Put -- before it.")]) -> None:
    """Run a command as an agent, in a sandbox like its own."""
    if status := run_in_sandbox(Connection(as_person=True), agent, command):
        typer.echo(_IF_READ_ONLY, err=True)
    raise typer.Exit(status)


@team.command()
def commit(
    message: Annotated[list[str], typer.Option("--message", "-m", help="Each further one is a paragraph.")],
    paths: Annotated[list[Path] | None, typer.Argument(help="Left out, every change.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """For the orchestrator in its sandbox: have a commit made outside."""
    relative = [_relative(path, find_checkout()) for path in paths or []]
    made = _call_host("commit", "git commit", message="\n\n".join(message), paths=relative)
    print_reply(made, f"Committed {' '.join(made['summary'].split())}", as_json)


@team.command()
def put(
    path: Annotated[Path, typer.Argument(help="The file. Its new content is read from standard input.")],
    delete: Annotated[bool, typer.Option("--delete", help="Delete it instead.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """For an agent in its sandbox: change a file that its role may change, outside its writable folders."""
    content = None if delete else base64.b64encode(sys.stdin.buffer.read()).decode()
    if content == "":
        raise Invalid(f"No content came on standard input, so {path} is as it was. Pipe the whole new content in.")
    here, target = find_checkout(), find_checkout(path.parent)
    if read_marker(here.root) or read_marker(target.root):
        place = {"worktree": target.folder, "path": _relative(path, target)}
    else:
        place = {"path": _relative(path, here)}
    done = _call_host("put", "any editor", content=content, **place)
    print_reply(done, f"{'Deleted' if delete else 'Wrote'} {done['path']}.", as_json)


@team.command()
def borrow(
    agent: Agent,
    reason: Annotated[str, typer.Option(help="Why. It goes on the record, to the agent and to your person.")] = "",
    minutes: Annotated[float, typer.Option(help="For how long at most.")] = 30,
    release: Annotated[bool, typer.Option("--release", help="End the loan now.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """For the orchestrator: get the paths of an agent that is offline."""
    if release:
        ended = Connection().call(api.LOAN_RELEASE, api.LoanRelease(lender=agent))
        print_reply(ended, f"The loan from {agent} has ended.", as_json)
    else:
        loan = Connection().call(api.LOAN_TAKE, api.LoanTake(lender=agent, reason=reason, minutes=minutes))
        print_reply(loan, f"You have the paths of {agent} for {minutes:g} minutes, or until it is back.", as_json)


@team.command()
def loans(as_json: JsonFlag = False) -> None:
    """The record of who borrowed whose paths, when and why."""
    listed = Connection().call(api.LOAN_LIST, NoArguments())
    header = ("SINCE (UTC)", "UNTIL", "BORROWER", "LENDER", "STATE", "REASON")
    print_reply(listed, table(header, map(_loan_row, listed.loans)), as_json)


def _loan_row(loan: api.Loan) -> list[str]:
    times = [f"{time:%Y-%m-%d %H:%M:%S}" for time in (loan.since, loan.until)]
    return [*times, loan.borrower, loan.lender, (loan.ended or "in force").replace("_", " "), loan.reason]


def _call_host(method: str, alternative: str, **arguments: Any) -> dict[str, Any]:
    if not in_sandbox():
        raise Invalid(f"`teamgraph team {method}` is for agents in the sandbox. Out here, use {alternative}.")
    return rpc.call(method, **arguments)


def _relative(path: Path, checkout: Checkout) -> str:
    return os.path.relpath(path.parent.resolve() / path.name, checkout.root)


def _client(client: str | None, sandbox: bool) -> str:
    return f"{client}{'' if sandbox else ' (no sandbox)'}" if client else ""


def _tokens(agent: dict[str, Any]) -> str:
    if not (used := agent.get("tokens")):
        return ""
    total = sum(used.get(kind, 0) for kind in ("input", "cached", "output"))
    return f"{total:,} (${used['cost_usd']:.2f})" if used.get("cost_usd") else f"{total:,}"


def _state(agent: dict[str, Any]) -> str:
    if agent["window"] == "exited":
        return "exited"
    if agent["status"] == "offline" and agent["window"] == "running":
        return "starting"
    return "waiting for a person" if agent["status"] == "blocked" else str(agent["status"])


def _print_started(agents: dict[str, StartOptions], as_json: bool) -> None:
    lines = [f"Started {name} with {_client(each['client'], each['sandbox'])}." for name, each in agents.items()]
    advice = "`teamgraph team attach` shows the windows, and `teamgraph team status` who needs you."
    print_reply({"started": agents}, "\n".join([*(lines or ["Everyone is running already."]), advice]), as_json)
