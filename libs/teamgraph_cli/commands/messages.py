"""Messages and channels, for a person."""

import contextlib
import json
import textwrap
from typing import Annotated

import typer

from teamgraph_cli.calls import as_received
from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, join_present, local_time, print_reply, printable, table
from teamgraph_cli.text import read_stdin
from teamgraph_contracts.operations import messages as api
from teamgraph_contracts.operations.channels import CHANNEL, ChannelCall, Post

app = typer.Typer()

Words = Annotated[list[str], typer.Argument(metavar="TEXT", help="Or - for standard input.")]
File = Annotated[str | None, typer.Option(help="A file to read, from the repository's root.")]

_LONG_POLL_S = 25
_RETRY_WHILE_WAITING_S = 300


@app.command()
def send(
    to: Annotated[str, typer.Argument(help="An agent, @person or all.")],
    text: Words,
    file: File = None,
    notice: Annotated[bool, typer.Option("--notice", help="Ask for no response.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Send a message, which wakes its recipient. The response comes to `teamgraph inbox`."""
    _send(api.MessageSend(to=to, text=_text(text), file=file, notice=notice), as_json)


@app.command()
def reply(
    id: Annotated[int, typer.Argument(metavar="MESSAGE", help="The request's number.")],
    text: Words,
    file: File = None,
    as_json: JsonFlag = False,
) -> None:
    """Answer a request in your inbox."""
    _send(api.MessageSend(reply_to=id, text=_text(text), file=file), as_json)


@app.command()
def inbox(
    wait: Annotated[bool, typer.Option("--wait", help="If there is no new mail, wait for some.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Read your new mail, and see which requests still wait for you."""
    connection = Connection()
    mail = connection.call(api.MESSAGE_WAIT, api.MessageWait(timeout_s=0))
    while wait and not mail.messages:
        request = api.MessageWait(timeout_s=_LONG_POLL_S)
        mail = connection.call(api.MESSAGE_WAIT, request, retry_for_s=_RETRY_WHILE_WAITING_S)
    parts = [*map(_format_message, mail.messages)] or ["No new mail."]
    if mail.more:
        parts.append(f"{mail.more} more: run it again.")
    if mail.unanswered:
        parts += ["\nStill waiting for you:", *map(_format_message, mail.unanswered)]
    print_reply(mail, "\n".join(parts), as_json)
    if mail.messages:
        connection.call(api.MESSAGE_WAIT, api.MessageWait(timeout_s=0, after=mail.messages[-1].id))


@app.command()
def traffic(
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on showing messages until Ctrl-C.")] = False,
    limit: Annotated[int, typer.Option(help="How many earlier messages to show, up to 200.")] = 20,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON: with --follow, a line a message.")] = False,
) -> None:
    """Show the team's messages, with the requests of steps, tasks and debates."""
    connection = Connection()
    messages = connection.call(api.MESSAGE_HISTORY, api.MessageHistory(limit=limit)).messages
    if not follow:
        print_reply({"messages": messages}, "\n".join(map(_format_message, messages)) or "No messages yet.", as_json)
        return
    last = 0
    with contextlib.suppress(KeyboardInterrupt):
        while True:
            for message in messages:
                print(json.dumps(as_received(message)) if as_json else printable(_format_message(message)), flush=True)
                last = message.id
            request = api.MessageHistory(newer_than=last, timeout_s=_LONG_POLL_S)
            messages = connection.call(api.MESSAGE_HISTORY, request, retry_for_s=_RETRY_WHILE_WAITING_S).messages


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
        posted = connection.call(CHANNEL, ChannelCall(name=name, text=_text(text)))
        woke = f"It woke {', '.join(posted.woke)}." if posted.woke else None
        print_reply(posted, join_present(" ", f"Posted as {posted.id}.", woke, posted.note), as_json)
    elif name or history:
        posts = _read_posts(connection, name, history)
        shown = "\n".join(_format_entry(post, post.sender) for post in posts)
        print_reply({"posts": posts}, shown or "Nothing new. --history shows it all.", as_json)
    else:
        counts = connection.call(CHANNEL, ChannelCall())
        print_reply(counts, table(("CHANNEL", "UNREAD"), (counts.unread or {}).items()), as_json)


def _read_posts(connection: Connection, name: str | None, history: bool) -> list[Post]:
    posts: list[Post] = []
    while True:
        after = posts[-1].id if posts else 0
        page = connection.call(CHANNEL, ChannelCall(name=name, after=after if history else None))
        posts += page.posts or []
        if not page.more:
            return posts


def _send(request: api.MessageSend, as_json: bool) -> None:
    sent = Connection().call(api.MESSAGE_SEND, request)
    print_reply(sent, join_present(" ", f"Sent to {sent.to} as message {sent.id}.", sent.note), as_json)


def _text(words: list[str]) -> str:
    return read_stdin() if words == ["-"] else " ".join(words)


def _format_message(message: api.Message) -> str:
    kind = f"response to {message.reply_to}" if message.reply_to else message.kind
    facts = join_present(", ", kind, message.file)
    return _format_entry(message, f"{message.sender} → {message.to} ({' '.join(facts.split())})")


def _format_entry(entry: api.Message | Post, heading: str) -> str:
    # The indent keeps a text from passing for another's heading.
    return f"{entry.id}  {local_time(entry.time)}  {heading}\n{textwrap.indent(entry.text.strip(), '    ')}"
