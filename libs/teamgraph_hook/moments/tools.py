"""A tool has run: record it, keep the index current, and add what bears on it."""

import re

from teamgraph_hook import background, mail
from teamgraph_hook.context import block
from teamgraph_hook.events import Payload, Reply, ToolCall
from teamgraph_hook.moments.start import brief
from teamgraph_hook.session import Session


def before_tool(session: Session) -> Reply:
    return Reply()


def after_tool(session: Session) -> Reply:
    call = session.event.call
    assert call is not None
    with session.record.change() as state:
        was_busy, was_briefed = state.get("status") == "busy", state.get("briefed", True)
        state |= session.particulars(status="busy")
    _record(session, call)
    if session.event.subagent:
        return Reply()  # What it was told would never reach the agent that has to act on it.
    if not was_briefed:
        return brief(session, status="busy")
    calls = {"message_watch": mail.watch_arguments(session.record)}
    if not was_busy:
        calls["team_status"] = {"status": "busy"}
    replies = session.ask(**calls)
    untold = mail.claim_untold(session.record, replies.get("message_watch", {}))
    return Reply(block([mail.mail_section(_not_just_fetched(session, call, untold))]))


def needs_person(session: Session) -> Reply:
    session.record.update(status="blocked")
    session.ask(team_status={"status": "blocked", "doing": "waiting for a person to approve a tool call"})
    return Reply()


def _record(session: Session, call: ToolCall) -> None:
    changed = [session.relative(use.path) for use in call.files if use.action in ("write", "edit", "delete")]
    if any(changed):
        background.queue(session, "index", paths=list(filter(None, changed)))


def _not_just_fetched(session: Session, call: ToolCall, messages: list[Payload]) -> list[Payload]:
    if not call.tool.endswith("message_wait"):
        return messages
    fetched = re.findall(r"\bid\W+(\d+)", str(session.event.result))
    return [message for message in messages if str(message["id"]) not in fetched]
