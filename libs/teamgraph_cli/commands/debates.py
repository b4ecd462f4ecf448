"""`teamgraph debate`."""

import textwrap
from typing import Annotated

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, defers_to_subcommand, join_present, print_reply, table
from teamgraph_contracts.operations import debates as api

app = typer.Typer()
debates = typer.Typer()
app.add_typer(debates, name="debate")

DebateId = Annotated[int, typer.Argument(metavar="DEBATE", help="Its number.")]


@debates.callback(invoke_without_command=True)
def list_debates(context: typer.Context, as_json: JsonFlag = False) -> None:
    """Open, read and judge debates. By itself, it lists them."""
    if defers_to_subcommand(context, as_json):
        return
    listed = Connection().call(api.DEBATE_LIST, api.DebateList())
    rows = [(each.id, each.phase, each.judge, ", ".join(each.waiting_for), each.topic) for each in listed.debates]
    text = table(("DEBATE", "PHASE", "JUDGE", "WAITS FOR", "QUESTION"), rows)
    print_reply(listed, text if rows else "There is no debate yet. `teamgraph debate open` begins one.", as_json)


@debates.command("open")
def open_debate(
    question: list[str],
    participants: Annotated[list[str], typer.Option("--with", metavar="AGENT", help="Give it at least twice.")],
    judge: Annotated[str | None, typer.Option(help="An agent or @person. Left out, you.")] = None,
    rounds: int = 2,
    minutes: Annotated[float, typer.Option(help="How long each phase waits for the silent.")] = 10,
    as_json: JsonFlag = False,
) -> None:
    """Have agents argue a question out."""
    request = api.DebateCall(
        action="open", text=" ".join(question), participants=participants, judge=judge, rounds=rounds, minutes=minutes
    )
    _print_change(Connection().call(api.DEBATE, request), as_json)


@debates.command()
def show(id: DebateId, as_json: JsonFlag = False) -> None:
    """Every argument, and the verdict."""
    (debate,) = Connection().call(api.DEBATE, api.DebateCall(id=id)).debates
    parts = [f"{debate.topic}\n{_summary(debate)}", *map(_format_argument, debate.arguments or [])]
    if decided := debate.verdict:
        dissent = ", ".join(f"{each.author} ({each.id})" for each in decided.dissent or []) or "none"
        parts.append(f"Verdict of {debate.judge}\n{textwrap.indent(decided.text, '    ')}\nDissent: {dissent}")
    print_reply(debate, "\n\n".join(parts), as_json)


@debates.command()
def verdict(
    id: DebateId,
    text: Annotated[list[str], typer.Argument(help="The decision and its reasons.")],
    winner: Annotated[str | None, typer.Option(help="The agent whose position won.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Decide a debate of which you are the judge."""
    request = api.DebateCall(action="verdict", id=id, text=" ".join(text), target=winner)
    _print_change(Connection().call(api.DEBATE, request), as_json)


@debates.command()
def appoint(
    id: DebateId, judge: Annotated[str, typer.Argument(help="An agent or @person.")], as_json: JsonFlag = False
) -> None:
    """Name another judge."""
    _print_change(Connection().call(api.DEBATE_APPOINT, api.DebateAppoint(id=id, judge=judge)), as_json)


@debates.command()
def cancel(id: DebateId, as_json: JsonFlag = False) -> None:
    """End a debate without a decision."""
    _print_change(Connection().call(api.DEBATE, api.DebateCall(action="cancel", id=id)), as_json)


def _print_change(reply: api.Debates, as_json: bool) -> None:
    print_reply(reply, join_present(" ", _summary(reply.debates[0]), reply.pending), as_json)


def _summary(debate: api.Debate) -> str:
    waiting = f" in round {debate.round} of {debate.rounds}, waiting for {', '.join(debate.waiting_for)}"
    return f"Debate {debate.id} is {debate.phase}{waiting if debate.waiting_for else ''}."


def _format_argument(argument: api.Argument) -> str:
    if argument.kind == "critique":
        action = f"{'agrees' if argument.agree else 'disagrees'} with {argument.target}"
    else:
        action = f"revises, convinced by {argument.cites}" if argument.kind == "revision" else "proposes"
    return f"{argument.id}  {argument.author} {action}\n{textwrap.indent(argument.text, '    ')}"
