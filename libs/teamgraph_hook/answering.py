"""Runs a context hook within its deadline."""

import contextlib
import time
from collections.abc import Callable
from importlib import import_module

from teamgraph_core.errors import TeamgraphError
from teamgraph_hook import background
from teamgraph_hook.clients.adapter import Adapter
from teamgraph_hook.events import Event, Moment, Reply
from teamgraph_hook.session import Session, run_side_by_side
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
_WRAP_UP_S = 0.12
_PRESERVING = (Moment.COMPACT, Moment.END)
_PRESERVING_S = 10.0


def answer(adapter: Adapter, moment: Moment, read_event: ReadEvent, started: float) -> Reply:
    """The work runs in a thread that is abandoned at the deadline, because not every stall can be interrupted."""
    deadline, replies = started + deadline_s(), [Reply()]

    def work() -> None:
        with contextlib.suppress(Exception):
            try:
                if event := read_event():
                    _handle(Session(adapter, event, deadline), replies.append)
            except OSError as error:
                from teamgraph_hook.guard.disk import full_disk_notice

                # Said at every prompt, because there is no room to note that it was said.
                if moment in (Moment.START, Moment.PROMPT) and (notice := full_disk_notice(error)):
                    replies.append(replies[-1]._replace(notice=f"Teamgraph's memory is off for now. {notice}"))

    # Preserving asks no server, and a slow disk is no reason to lose a conversation.
    run_side_by_side([work], until=started + _PRESERVING_S if moment in _PRESERVING else deadline + _WRAP_UP_S)
    return replies[-1]


def wait_for_mail(adapter: Adapter, read_event: ReadEvent) -> int:
    """Returns the status to exit with."""
    from teamgraph_core.local.processes import client_process
    from teamgraph_hook.wake import wait_and_wake

    with contextlib.suppress(Exception):
        if adapter.can_wake() and (event := read_event()):
            session = Session(adapter, event, time.monotonic())
            return wait_and_wake(adapter, session.record, session.home, session.agent, client_process().key)
    return 0


def _handle(session: Session, offer: Callable[[Reply], None]) -> None:
    """The reply is offered as soon as it stands: what it holds counts as told, so nothing slow may cost it."""
    module, name = _HANDLERS[session.event.moment]
    try:
        reply: Reply = getattr(import_module(f"teamgraph_hook.moments.{module}"), name)(session)
    except TeamgraphError as error:
        session.failures.append(error)
        reply = Reply()
    offer(reply)
    if session.failures:
        from teamgraph_hook import outage

        offer(reply._replace(notice=outage.attend_to(session)))
    elif session.event.moment in (Moment.START, Moment.PROMPT) and (notice := _set_aside_notice(session)):
        offer(reply._replace(notice=notice))
    if session.event.moment is Moment.PROMPT:
        background.start_worker(session)  # Last, because a starting process would slow the search down.


def _set_aside_notice(session: Session) -> str:
    """Tell the person, once a session, of captured records that the deployment would not take."""
    count = background.spool_of(session).count_set_aside()
    if not count or not session.record.first_time("notices", ["set aside"]):
        return ""
    return f"Teamgraph set aside captured records that kept failing ({count:,}). `teamgraph doctor` says more."
