"""`teamgraph debate`."""

import textwrap
from typing import Annotated, Any

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, defers_to_subcommand, print_reply, print_table

app = typer.Typer()
debates = typer.Typer()
app.add_typer(debates, name="debate")

DebateId = Annotated[int, typer.Argument(metavar="DEBATE", help="Its number.")]


@debates.callback(invoke_without_command=True)
def list_debates(context: typer.Context, as_json: JsonFlag = False) -> None:
    """Open, read and judge debates. By itself, it lists them."""
    if defers_to_subcommand(context, as_json):
        return
    listed = Connection().call("debate_list")
    if as_json or not listed["debates"]:
        print_reply(listed, "There is no debate yet. `teamgraph debate open` begins one.", as_json)
        return
    rows = [
        [each["id"], each["phase"], each["judge"], ", ".join(each["waiting_for"]), each["topic"]]
        for each in listed["debates"]
    ]
    print_table(["DEBATE", "PHASE", "JUDGE", "WAITS FOR", "QUESTION"], rows)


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
    terms = {"participants": participants, "judge": judge, "rounds": rounds, "minutes": minutes}
    _act("debate", as_json, action="open", text=" ".join(question), **terms)


@debates.command()
def show(id: DebateId, as_json: JsonFlag = False) -> None:
    """Every argument, and the verdict."""
    (debate,) = Connection().call("debate", {"id": id})["debates"]
    parts = [f"{debate['topic']}\n{_standing(debate)}", *map(_argument, debate["arguments"])]
    if decided := debate.get("verdict"):
        dissent = ", ".join(f"{each['author']} ({each['id']})" for each in decided["dissent"]) or "none"
        parts.append(f"Verdict of {debate['judge']}\n{textwrap.indent(decided['text'], '    ')}\nDissent: {dissent}")
    print_reply(debate, "\n\n".join(parts), as_json)


@debates.command()
def verdict(
    id: DebateId,
    text: Annotated[list[str], typer.Argument(help="The decision and its reasons.")],
    winner: Annotated[str | None, typer.Option(help="The agent whose position won.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Decide a debate of which you are the judge."""
    _act("debate", as_json, action="verdict", id=id, text=" ".join(text), target=winner)


@debates.command()
def appoint(
    id: DebateId, judge: Annotated[str, typer.Argument(help="An agent or @person.")], as_json: JsonFlag = False
) -> None:
    """Name another judge."""
    _act("debate_appoint", as_json, id=id, judge=judge)


@debates.command()
def cancel(id: DebateId, as_json: JsonFlag = False) -> None:
    """End a debate without a decision."""
    _act("debate", as_json, action="cancel", id=id)


def _act(operation: str, as_json: bool, **arguments: Any) -> None:
    reply = Connection().call(operation, arguments)
    print_reply(reply, f"{_standing(reply['debates'][0])} {reply.get('pending', '')}".strip(), as_json)


def _standing(debate: dict[str, Any]) -> str:
    waiting = f" in round {debate['round']} of {debate['rounds']}, waiting for {', '.join(debate['waiting_for'])}"
    return f"Debate {debate['id']} is {debate['phase']}{waiting if debate['waiting_for'] else ''}."


def _argument(argument: dict[str, Any]) -> str:
    if argument["kind"] == "critique":
        deed = f"{'agrees' if argument['agree'] else 'disagrees'} with {argument['target']}"
    else:
        deed = f"revises, convinced by {argument['cites']}" if argument["kind"] == "revision" else "proposes"
    return f"{argument['id']}  {argument['author']} {deed}\n{textwrap.indent(argument['text'], '    ')}"
