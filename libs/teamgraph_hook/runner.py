"""Runs a context hook within its deadline."""

from collections.abc import Callable

from teamgraph_hook import after_tool, background, moments
from teamgraph_hook.clients.adapter import Adapter
from teamgraph_hook.events import Event, Moment, Reply
from teamgraph_hook.session import Session
from teamgraph_hook.settings import deadline_s
from teamgraph_hook.tasks import Task

_HANDLERS: dict[Moment, Callable[[Session], Reply]] = {
    Moment.START: moments.on_start,
    Moment.PROMPT: moments.on_prompt,
    Moment.AFTER_TOOL: after_tool.on_after_tool,
    Moment.NEEDS_PERSON: moments.on_needs_person,
    Moment.COMPACT: moments.on_compact,
    Moment.STOP: moments.on_stop,
    Moment.END: moments.on_end,
}
_OPENING_MOMENTS = (Moment.START, Moment.PROMPT)
"""Those at which the person is given notices, and the spool is emptied."""
_WRAP_UP_S = 0.12
_CAPTURE_LIMIT_S = 10.0


def run_context_hook(adapter: Adapter, moment: Moment, read_event: Callable[[], Event | None], started: float) -> Reply:
    """Return the reply as it stands at the deadline. It never raises."""
    deadline = started + deadline_s()
    reply = Reply()
    session: Session | None = None

    def run() -> None:
        nonlocal reply, session
        try:
            if not (event := read_event()):
                return
            session = Session(adapter, event, deadline)
            # What the reply holds counts as shown from here on, so it must survive a stall in the steps below.
            with session.noting_failure():
                reply = _HANDLERS[moment](session)
            reply = reply._replace(notice=_notice(session) or reply.notice)
            # The worker comes last, because a starting process would slow the search down.
            if moment in _OPENING_MOMENTS:
                background.start_worker(session)
            elif moment is Moment.AFTER_TOOL:
                after_tool.start_indexing(session)
        except OSError as error:
            from teamgraph_hook.guard.disk import full_disk_notice

            # It is said at every prompt, because there is no room to note that it was said.
            if moment in _OPENING_MOMENTS and (notice := full_disk_notice(error)):
                reply = reply._replace(notice=f"Teamgraph's memory is off for now. {notice}")

    # These two ask no server, and a slow disk is no reason to lose a conversation.
    only_captures = moment in (Moment.COMPACT, Moment.END)
    task = Task(run)
    has_ended = task.wait(started + _CAPTURE_LIMIT_S if only_captures else deadline + _WRAP_UP_S)
    # A stop that has work to check gives itself a later deadline.
    if not has_ended and session:
        task.wait(session.deadline + _WRAP_UP_S)
    return reply


def _notice(session: Session) -> str:
    """Deal with an outage, and return the notice for the person if one is due. Each is given once a session."""
    may_notify = session.event.moment in _OPENING_MOMENTS
    if session.failures:
        from teamgraph_hook import outage  # It loads pathlib, which only this rare case needs.

        outage.restart_local_stack(session)
        return outage.notice(session) if may_notify and session.record.claim_notice("off") else ""
    count = background.spool_of(session).count_set_aside() if may_notify else 0
    if count and session.record.claim_notice("set aside"):
        return f"Teamgraph set aside captured records that kept failing ({count:,}). `teamgraph doctor` says more."
    return ""
