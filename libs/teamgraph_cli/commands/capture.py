"""`teamgraph capture`: what the hooks keep of this machine's sessions."""

from typing import Annotated

import typer

from teamgraph_cli.capture import Capture
from teamgraph_cli.output import JsonFlag, print_reply, table

app = typer.Typer()
capture = typer.Typer(no_args_is_help=True, help="Show, limit or undo what the hooks capture in this repository.")
app.add_typer(capture, name="capture")

OneSession = Annotated[str | None, typer.Option(help="Only this session: its id, the start of its id, or `last`.")]

_DESCRIPTIONS = {
    "on": "Capture is on{where}: the team can find what is said from now on.",
    "private": "Capture is private{where}: only the agent itself can find what is said from now on.",
    "paused": "Capture is paused{where}: what is said from now on is never stored.",
}
_MAX_LISTED = 20


@capture.command()
def status(as_json: JsonFlag = False) -> None:
    """Show the mode, and this machine's latest sessions."""
    here = Capture()
    sessions = here.sessions()[:_MAX_LISTED]
    text = _DESCRIPTIONS[here.mode].format(where="")
    if sessions:
        text += "\n" + table([name.upper() for name in sessions[0]], [list(each.values()) for each in sessions])
    print_reply({"mode": here.mode, "sessions": sessions}, text, as_json)


@capture.command()
def on(session: OneSession = None, as_json: JsonFlag = False) -> None:
    """Capture for the whole team."""
    _switch("on", session, as_json)


@capture.command()
def private(session: OneSession = None, as_json: JsonFlag = False) -> None:
    """Capture into each agent's private lane."""
    _switch("private", session, as_json)


@capture.command()
def pause(session: OneSession = None, as_json: JsonFlag = False) -> None:
    """Capture nothing. Recall, mail and indexing go on."""
    _switch("paused", session, as_json)


@capture.command()
def forget(
    session: Annotated[str, typer.Argument(help="Its id, the start of its id, or `last`.")], as_json: JsonFlag = False
) -> None:
    """Remove a session's conversation and activity from memory, and capture no more of it."""
    name, turns = Capture().forget(session)
    text = f"The session {name} is forgotten. Turns removed: {turns:,}. Notes that it saved stay."
    print_reply({"forgotten": name, "turns": turns}, text, as_json)


def _switch(mode: str, session: str | None, as_json: bool) -> None:
    here = Capture()
    name = here.switch(mode, session)
    text = _DESCRIPTIONS[mode].format(where=f" for the session {name}" if name else "")
    others = [each["session"] for each in here.sessions() if each["mode"] not in (mode, "forgotten")]
    if others and not name:
        text += f"\nThese sessions keep a mode of their own: {', '.join(others[:_MAX_LISTED])}."
    print_reply({"mode": mode, "session": name}, text, as_json)
