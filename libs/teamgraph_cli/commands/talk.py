"""Messages and channels, for a person."""

import contextlib
import json
import sys
import textwrap
from typing import Annotated, Any

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, local_time, print_json, print_reply, print_table, printable
from teamgraph_core.text import decode

app = typer.Typer()

Words = Annotated[list[str], typer.Argument(metavar="TEXT", help="Or - for standard input.")]
File = Annotated[str | None, typer.Option(help="A file to read, from the repository's root.")]

_WAIT_S = 25
_RIDE_OUT_OUTAGE_S = 300


@app.command()
def send(
    to: Annotated[str, typer.Argument(help="An agent, @person or all.")],
    text: Words,
    file: File = None,
    notice: Annotated[bool, typer.Option("--notice", help="Ask for no response.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Send a message, which wakes its recipient. The response comes to `teamgraph inbox`."""
    _send({"to": to, "text": _text(text), "file": file, "notice": notice}, as_json)


@app.command()
def reply(
    id: Annotated[int, typer.Argument(metavar="MESSAGE", help="The request's number.")],
    text: Words,
    file: File = None,
    as_json: JsonFlag = False,
) -> None:
    """Answer a request in your inbox."""
    _send({"reply_to": id, "text": _text(text), "file": file}, as_json)


@app.command()
def inbox(
    wait: Annotated[bool, typer.Option("--wait", help="If there is no new mail, wait for some.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Read your new mail, and see which requests still wait for you."""
    connection = Connection()
    mail = connection.call("message_wait", {"timeout_s": 0})
    while wait and not mail["messages"]:
        mail = connection.call("message_wait", {"timeout_s": _WAIT_S}, retry_for_s=_RIDE_OUT_OUTAGE_S)
    parts = [*map(_letter, mail["messages"])] or ["No new mail."]
    if "more" in mail:
        parts.append(f"{mail['more']} more: run it again.")
    if "unanswered" in mail:
        parts += ["\nStill waiting for you:", *map(_letter, mail["unanswered"])]
    print_reply(mail, "\n".join(parts), as_json)
    sys.stdout.flush()
    if mail["messages"]:
        connection.call("message_wait", {"timeout_s": 0, "after": mail["messages"][-1]["id"]})


@app.command()
def traffic(
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on showing messages until Ctrl-C.")] = False,
    limit: Annotated[int, typer.Option(help="How many earlier messages to show, up to 200.")] = 20,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON: with --follow, a line a message.")] = False,
) -> None:
    """Show the team's messages, with the requests of steps, tasks and debates."""
    connection = Connection()
    messages = connection.call("message_history", {"limit": limit})["messages"]
    if not follow:
        print_reply({"messages": messages}, "\n".join(map(_letter, messages)) or "No messages yet.", as_json)
        return
    last = 0
    with contextlib.suppress(KeyboardInterrupt):
        while True:
            for message in messages:
                print(json.dumps(message) if as_json else printable(_letter(message)), flush=True)
                last = message["id"]
            newer = {"newer_than": last, "timeout_s": _WAIT_S}
            messages = connection.call("message_history", newer, retry_for_s=_RIDE_OUT_OUTAGE_S)["messages"]


@app.command()
def channel(
    name: Annotated[str | None, typer.Argument(help="Left out, the channels are listed.")] = None,
    text: Annotated[list[str] | None, typer.Argument(help="Post this. An @mention wakes an agent.")] = None,
    history: Annotated[bool, typer.Option("--history", help="Show every post, not only the unread.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Read a channel, or post to it."""
    connection = Connection()
    if text:
        posted = connection.call("channel", {"name": name, "text": _text(text)})
        woke = posted.get("woke") and f"It woke {', '.join(posted['woke'])}."
        print_reply(posted, " ".join(filter(None, [f"Posted as {posted['id']}.", woke, posted.get("note")])), as_json)
    elif name or history:
        posts = _read(connection, name, history)
        print_reply({"posts": posts}, "\n".join(map(_post, posts)) or "Nothing new. --history shows it all.", as_json)
    else:
        counts = connection.call("channel")
        print_json(counts) if as_json else print_table(["CHANNEL", "UNREAD"], list(counts["unread"].items()))


def _read(connection: Connection, name: str | None, history: bool) -> list[dict[str, Any]]:
    posts: list[dict[str, Any]] = []
    while True:
        after = posts[-1]["id"] if posts else 0
        page = connection.call("channel", {"name": name, "after": after if history else None})
        posts += page["posts"]
        if "more" not in page:
            return posts


def _send(arguments: dict[str, Any], as_json: bool) -> None:
    sent = Connection().call("message_send", arguments)
    print_reply(sent, f"Sent to {sent['to']} as message {sent['id']}. {sent.get('note', '')}".strip(), as_json)


def _text(words: list[str]) -> str:
    return decode(sys.stdin.buffer.read()) if words == ["-"] else " ".join(words)


def _letter(message: dict[str, Any]) -> str:
    kind = f"response to {message['reply_to']}" if "reply_to" in message else message["kind"]
    facts = ", ".join(filter(None, [kind, message.get("file")]))
    return _entry(message, f"{message['sender']} → {message['to']} ({' '.join(facts.split())})")


def _post(post: dict[str, Any]) -> str:
    return _entry(post, post["sender"])


def _entry(item: dict[str, Any], heading: str) -> str:
    # The indent keeps a text from passing for another's heading.
    return f"{item['id']}  {local_time(item['time'])}  {heading}\n{textwrap.indent(item['text'].strip(), '    ')}"
