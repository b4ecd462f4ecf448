"""Runs a context hook within its deadline, and tells the person once when memory is off."""

import contextlib
import importlib
import threading
import time
from collections.abc import Callable

from teamgraph_core.autostart import LocalStack, ensure_running
from teamgraph_core.client import Unreachable
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.processes import client_process
from teamgraph_core.redaction import redact
from teamgraph_hook.clients.adapter import Adapter
from teamgraph_hook.events import Event, Moment, Reply
from teamgraph_hook.session import Session
from teamgraph_hook.settings import deadline_s

ReadEvent = Callable[[], Event | None]

# By name, so that a hook imports only the module of its own moment.
_HANDLERS = {
    Moment.START: ("start", "on_start"),
    Moment.PROMPT: ("prompt", "on_prompt"),
    Moment.AFTER_TOOL: ("tools", "after_tool"),
    Moment.NEEDS_PERSON: ("tools", "needs_person"),
    Moment.COMPACT: ("stop", "on_compact"),
    Moment.STOP: ("stop", "on_stop"),
    Moment.END: ("stop", "on_end"),
}
_CAN_TELL = (Moment.START, Moment.PROMPT)
_WRAP_UP_S = 0.12
_PRESERVING = (Moment.COMPACT, Moment.END)
_PRESERVING_S = 10.0


def answer(adapter: Adapter, moment: Moment, read_event: ReadEvent) -> Reply:
    """The work runs in a thread that is abandoned at the deadline, because not every stall can be interrupted."""
    deadline, replies = time.monotonic() + deadline_s(), [Reply()]

    def work() -> None:
        with contextlib.suppress(Exception):
            if event := read_event():
                replies.append(_handle(Session(adapter, event, deadline)))

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    # Preserving asks no server, and a slow disk is no reason to lose a conversation.
    worker.join(_PRESERVING_S if moment in _PRESERVING else deadline_s() + _WRAP_UP_S)
    return replies[-1]


def wait_for_mail(adapter: Adapter, read_event: ReadEvent) -> int:
    """Returns the status to exit with."""
    from teamgraph_hook.wake import wait_and_wake

    with contextlib.suppress(Exception):
        if adapter.can_wake() and (event := read_event()):
            session = Session(adapter, event, time.monotonic())
            return wait_and_wake(adapter, session.record, session.checkout.root, session.agent, client_process().key)
    return 0


def _handle(session: Session) -> Reply:
    module, name = _HANDLERS[session.event.moment]
    try:
        reply: Reply = getattr(importlib.import_module(f"teamgraph_hook.moments.{module}"), name)(session)
    except TeamgraphError as error:
        session.failures.append(error)
        reply = Reply()
    if any(isinstance(failure, Unreachable) for failure in session.failures):
        with contextlib.suppress(TeamgraphError, OSError):
            ensure_running(session.url, wait_s=0)
    if session.failures and session.event.moment in _CAN_TELL and session.record.first_time("notices", ["off"]):
        return reply._replace(notice=_memory_is_off(session))
    return reply


def _memory_is_off(session: Session) -> str:
    stack = LocalStack()
    if stack.url == session.url and stack.stopped_by_user:
        return "Teamgraph's memory is off: it was stopped with `teamgraph down`. Start it with `teamgraph up`."
    if stack.url == session.url and isinstance(session.failures[0], Unreachable) and "error" not in stack.state:
        return "Teamgraph's memory is off for a moment, while its local stack starts."
    return f"Teamgraph's memory is off for now. {redact(session.failures[0].message)} `teamgraph doctor` says more."
