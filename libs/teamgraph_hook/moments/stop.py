"""A turn or the session ends, or its context is about to be compacted: preserve what was said."""

from teamgraph_core.client.credentials import is_named
from teamgraph_core.client.seats import Seats
from teamgraph_hook import background, mail
from teamgraph_hook.context import block
from teamgraph_hook.events import Reply
from teamgraph_hook.moments.start import empty_context
from teamgraph_hook.session import Session


def on_stop(session: Session) -> Reply:
    """Go on if a request is unanswered. Each request does that once, so that no loop can start."""
    session.record.update(**session.particulars(status="busy"))
    background.add_index_job(session, session.checkout)
    background.queue(session, "transcript")
    background.start_waiter(session)
    if reminder := _reminder(session):
        return Reply(refusal=reminder)
    session.record.update(status="idle")
    session.ask(team_status={"status": "idle"})
    return Reply()


def _reminder(session: Session) -> str:
    inbox = session.ask(message_watch={}).get("message_watch", {})
    requests = {} if session.event.continued else {each["id"]: each for each in mail.open_requests(inbox)}
    if not (due := session.record.first_time("reminded", list(requests))):
        return ""
    others = [message for message in mail.claim_untold(session.record, inbox) if message["id"] not in due]
    reminder = mail.mail_section([requests[id] for id in due], "Before you stop: a teammate waits for your answer.")
    return block([reminder, mail.mail_section(others)])


def on_compact(session: Session) -> Reply:
    session.record.update(**session.particulars(status="busy"), **empty_context(), compacted=True)
    background.queue(session, "transcript")
    return Reply()


def on_end(session: Session) -> Reply:
    session.record.update(**session.particulars(status="idle"), ended=True)
    background.queue(session, "end")
    if not is_named():
        Seats(session.url, session.project).end_session(session.event.session)
    return Reply()
