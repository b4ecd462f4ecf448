"""Mail starts a turn in an idle session, through the client's own means.

The wake-up call holds no teammate's words, since some clients present it as the person's own. It marks nothing as
read or even as told, so mail that woke nobody is still shown at the session's next turn.
"""

import contextlib
import os
import threading
import time

from teamgraph_core.client.credentials import connect
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.local.locks import locked
from teamgraph_core.local.processes import is_alive
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook.clients.adapter import Adapter
from teamgraph_hook.context import Section, block
from teamgraph_hook.events import Payload
from teamgraph_hook.mail import HOW_TO, WAKE_CALL
from teamgraph_hook.records import SessionRecord, State

_WATCH_S = 50
_POLL_S = 0.25
_RETRY_S = 3.0
_SILENT_TURN_S = 60.0
_SUBJECT_CHARACTERS = 4000


def wait_and_wake(adapter: Adapter, record: SessionRecord, checkout: Checkout, agent: str, client_process: str) -> int:
    """Park until mail calls for a turn, and return the exit status. A session has one waiter at a time."""
    with contextlib.suppress(TimeoutError), locked(record.waiter_lock, wait_s=0):
        threading.Thread(target=_exit_with_session, args=[record, client_process], daemon=True).start()
        messages = _await_mail(record, checkout, agent)
        subject = "\n".join(message["text"] for message in messages)[:_SUBJECT_CHARACTERS]
        record.update(mail_woke=messages[-1]["id"], woken_by=subject)
        return adapter.wake(record.session, block([Section("", [f"{WAKE_CALL} {HOW_TO}"])]))
    return 0


def _await_mail(record: SessionRecord, checkout: Checkout, agent: str) -> list[Payload]:
    passed_over = 0
    while True:
        if _is_working(state := record.read()):
            time.sleep(_POLL_S)
            continue
        try:
            watch = {"newer_than": max(_handled(state), passed_over), "timeout_s": _WATCH_S}
            messages = connect(checkout, agent).call("message_watch", watch).get("messages", [])
        except TeamgraphError:
            time.sleep(_RETRY_S)
            continue
        if messages and not _is_working(state := record.read()):
            if urgent := [message for message in messages if _calls_for_a_turn(message, state)]:
                return urgent
            passed_over = messages[-1]["id"]


def _calls_for_a_turn(message: Payload, state: State) -> bool:
    # A notice is no reason for a session that nobody has used yet to start working.
    return bool(message["id"] > _handled(state) and (state.get("had_turn") or message["kind"] != "notice"))


def _handled(state: State) -> int:
    # What a session is told at its start reaches no model until a turn begins.
    told = state.get("mail_told", 0) if state.get("had_turn") else 0
    return int(max(told, state.get("mail_woke", 0)))


def _is_working(state: State) -> bool:
    # A turn that a person interrupts ends without a stop hook. After a long silence a wake-up is queued anyway.
    return bool(state.get("status", "idle") != "idle" and time.time() - state.get("seen", 0) < _SILENT_TURN_S)


def _exit_with_session(record: SessionRecord, client_process: str) -> None:
    while True:
        time.sleep(4 * _POLL_S)
        if not is_alive(client_process) or record.read().get("ended"):
            os._exit(0)
