"""A tool has run: record it, keep the index current, and add what bears on it."""

import os
import re

from teamgraph_hook import background, mail, recall
from teamgraph_hook.capture.mode import PAUSED, lane_of, session_mode
from teamgraph_hook.context import Section
from teamgraph_hook.events import Payload, Reply, ToolCall
from teamgraph_hook.moments.start import briefing
from teamgraph_hook.records import State
from teamgraph_hook.session import Session
from teamgraph_hook.shell_reads import viewed_paths

_CHANGES = ("write", "edit", "delete")
_MOST_PATHS = 200
_LONGEST_COMMAND = 20_000


def after_tool(session: Session) -> Reply:
    call = session.event.call
    assert call is not None
    read, edited = _paths(session, call)
    with session.record.change() as state:
        was_busy = state.get("status") == "busy"
        state |= session.particulars(status="busy")
        _record(session, state, read, edited, call.command)
    background.start_worker(session, can_wait=not edited)
    if session.event.subagent:
        return Reply()  # What it was told would never reach the agent that has to act on it.

    sections = briefing(session, state)
    new_paths = [path for path in dict.fromkeys([*read, *edited]) if path not in state.get("files_told", [])]
    calls = {"message_watch": mail.watch_arguments(state), **recall.about_files(session, state, new_paths)}
    replies = session.ask(**calls, **({} if was_busy else {"team_status": {"status": "busy"}}))
    sections.append(_new_mail(session, call, replies.get("message_watch", {})))
    return Reply(recall.present(session, sections, replies, new_paths))


def needs_person(session: Session) -> Reply:
    session.record.update(status="blocked")
    session.ask(team_status={"status": "blocked", "doing": "waiting for a person to approve a tool call"})
    return Reply()


def _paths(session: Session, call: ToolCall) -> tuple[list[str], list[str]]:
    """The repository's files that were read, and those that were changed."""
    read = [use.path for use in call.files if use.action == "read"]
    read += filter(os.path.isfile, viewed_paths(call.command or "", call.cwd))
    changed = [use.path for use in call.files if use.action in _CHANGES]
    return session.in_repository(read)[:_MOST_PATHS], session.in_repository(changed)[:_MOST_PATHS]


def _record(session: Session, state: State, read: list[str], edited: list[str], command: str | None) -> None:
    if edited:
        background.add_job(session, "index", paths=edited)
    # A command may change any file, so the end of the turn looks at them all.
    state["ran_command"] = bool(command or state.get("ran_command"))
    mode = session_mode(session.record.folder, state)
    if mode != PAUSED and (read or edited or command):
        state["edited"] = list(dict.fromkeys([*state.get("edited", []), *edited]))[-_MOST_PATHS:]
        activity = {"read": read, "edited": edited, "commands": [command[:_LONGEST_COMMAND]] if command else []}
        background.add_activity(session, activity | {"session": session.event.session, "lane": lane_of(mode)})


def _new_mail(session: Session, call: ToolCall, inbox: Payload) -> Section:
    untold = mail.claim_untold(session.record, inbox)
    fetched = re.findall(r"\bid\W+(\d+)", str(session.event.result)) if call.tool.endswith("message_wait") else []
    return mail.mail_section([message for message in untold if str(message["id"]) not in fetched])
