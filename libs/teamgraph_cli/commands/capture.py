"""`teamgraph capture`: what the hooks keep of this machine's sessions."""

from typing import Annotated

import typer

from teamgraph_cli.output import JsonFlag, print_json, print_table, printable

app = typer.Typer()
capture = typer.Typer(no_args_is_help=True, help="Show, limit or undo what the hooks capture in this repository.")
app.add_typer(capture, name="capture")

OneSession = Annotated[str | None, typer.Option(help="Only this session: its id, the start of its id, or `last`.")]

_MEANING = {
    "on": "Capture is on{where}: the team can find what is said from now on.",
    "private": "Capture is private{where}: only the agent itself can find what is said from now on.",
    "paused": "Capture is paused{where}: what is said from now on is never stored.",
}
_LISTED = 20


@capture.command()
def status(as_json: JsonFlag = False) -> None:
    """Show the mode, and this machine's latest sessions."""
    from teamgraph_cli.capture import Capture

    here = Capture()
    sessions = here.sessions()[:_LISTED]
    if as_json:
        print_json({"mode": here.mode, "sessions": sessions})
        return
    print(_MEANING[here.mode].format(where=""))
    if sessions:
        print_table([name.upper() for name in sessions[0]], [list(each.values()) for each in sessions])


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
    from teamgraph_cli.capture import Capture

    name, turns = Capture().forget(session)
    if as_json:
        print_json({"forgotten": name, "turns": turns})
    else:
        print(printable(f"The session {name} is forgotten. Turns removed: {turns:,}. Notes that it saved stay."))


def _switch(mode: str, session: str | None, as_json: bool) -> None:
    from teamgraph_cli.capture import Capture

    here = Capture()
    name = here.switch(mode, session)
    if as_json:
        print_json({"mode": mode, "session": name})
        return
    print(printable(_MEANING[mode].format(where=f" for the session {name}" if name else "")))
    if not name and (others := [each["session"] for each in here.sessions() if each["mode"] in {*_MEANING} - {mode}]):
        print(printable(f"These sessions keep a mode of their own: {', '.join(others[:_LISTED])}."))
