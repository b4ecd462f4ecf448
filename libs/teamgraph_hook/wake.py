"""Starts a turn in an idle session when mail arrives, through the client's own means.

The wake-up call holds no teammate's words, since some clients present it as the person's own. It marks nothing as
read or as told, so mail that woke nobody is still shown at the session's next turn.
"""

import contextlib
import os
import threading
import time
from collections.abc import Callable
from typing import TypedDict

from teamgraph_core.client.credentials import connect
from teamgraph_core.client.http import Endpoint
from teamgraph_core.context_block import MAIL_INSTRUCTIONS, render
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.local.locks import locked
from teamgraph_core.local.processes import client_process, is_alive
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook.clients.adapter import Adapter
from teamgraph_hook.events import WAKE_CALL, Event
from teamgraph_hook.records import SessionRecord
from teamgraph_hook.session import Session
from teamgraph_hook.settings import may_wake
from teamgraph_hook.state import SessionState

_WATCH_S = 50
_POLL_S = 0.25
_CLIENT_POLL_S = 1.0
_RETRY_S = 3.0
_SILENT_TURN_S = 60.0
_SUBJECT_CHARACTERS = 4000


class WatchRequest(TypedDict):
    newer_than: int
    timeout_s: float


class Message(TypedDict):
    id: int
    kind: str
    text: str


class Mail(TypedDict):
    messages: list[Message]


MESSAGE_WATCH = Endpoint("message_watch", WatchRequest, Mail)


def run_idle_hook(adapter: Adapter, read_event: Callable[[], Event | None]) -> int:
    """Wait for mail in a client's background hook, and return the exit status. It never raises."""
    with contextlib.suppress(Exception):
        if may_wake() and adapter.can_wake() and (event := read_event()):
            session = Session(adapter, event, time.monotonic())
            return wait_and_wake(adapter, session.record, session.home, session.agent, client_process().key)
    return 0


def wait_and_wake(adapter: Adapter, record: SessionRecord, checkout: Checkout, agent: str, client_key: str) -> int:
    """Wait until mail calls for a turn, start one, and return the exit status. A session has one waiter at a time."""
    with contextlib.suppress(TimeoutError), locked(record.waiter_lock, wait_s=0):
        threading.Thread(target=_exit_with_session, args=[record, client_key], daemon=True).start()
        messages = _wait_for_mail(record, checkout, agent)
        subject = "\n".join(message["text"] for message in messages)[:_SUBJECT_CHARACTERS]
        record.update(mail_woke=messages[-1]["id"], woken_by=subject)
        return adapter.wake(record.session, render([("", f"{WAKE_CALL} {MAIL_INSTRUCTIONS}")]))
    return 0


def _wait_for_mail(record: SessionRecord, checkout: Checkout, agent: str) -> list[Message]:
    newest_ignored = 0
    while True:
        if _is_working(state := record.load()):
            time.sleep(_POLL_S)
            continue
        request = WatchRequest(newer_than=max(_newest_handled(state), newest_ignored), timeout_s=_WATCH_S)
        try:
            messages = connect(checkout, agent).request(MESSAGE_WATCH, request)["messages"]
        except TeamgraphError:
            time.sleep(_RETRY_S)
            continue
        if messages and not _is_working(state := record.load()):
            if urgent := [message for message in messages if _calls_for_a_turn(message, state)]:
                return urgent
            newest_ignored = messages[-1]["id"]


def _calls_for_a_turn(message: Message, state: SessionState) -> bool:
    # A notice is no reason for a session that nobody has used yet to start working.
    return message["id"] > _newest_handled(state) and (state.get("had_turn", False) or message["kind"] != "notice")


def _newest_handled(state: SessionState) -> int:
    # What a session is told at its start reaches no model until a turn begins.
    told = state.get("mail_told", 0) if state.get("had_turn") else 0
    return max(told, state.get("mail_woke", 0))


def _is_working(state: SessionState) -> bool:
    # A turn that a person interrupts ends without a stop hook, so a long silence counts as idle.
    return state.get("status", "idle") != "idle" and time.time() - state.get("seen", 0) < _SILENT_TURN_S


def _exit_with_session(record: SessionRecord, client_key: str) -> None:
    while True:
        time.sleep(_CLIENT_POLL_S)
        if not is_alive(client_key) or record.load().get("ended"):
            os._exit(0)
