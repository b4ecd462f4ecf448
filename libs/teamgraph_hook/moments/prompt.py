"""A turn begins: say what memory holds about the prompt, leaving out what this session already has."""

from teamgraph_hook import background, mail
from teamgraph_hook.context import REFERENCE, Section, block, hit_entry, without_injected
from teamgraph_hook.events import Reply
from teamgraph_hook.moments.start import brief
from teamgraph_hook.session import Session
from teamgraph_hook.settings import context_tokens
from teamgraph_hook.wake import WAKE_CALL

_LONGEST_PROMPT = 20_000


def on_prompt(session: Session) -> Reply:
    with session.record.change() as state:
        was_briefed = state.get("briefed", True)
        woken_by = state.pop("woken_by", "")
        state |= session.particulars(status="busy")
    background.start_worker(session)
    if not session.adapter.injects_at_prompt:
        session.ask(team_status={"status": "busy"})
        return Reply()
    if not was_briefed:
        return brief(session, status="busy")
    # When mail starts a turn, the mail is its real subject.
    prompt = woken_by if WAKE_CALL in session.event.prompt else without_injected(session.event.prompt)
    budget = 4 * context_tokens()
    recall = {"prompt": prompt[:_LONGEST_PROMPT], "session": session.event.session or None, "budget": budget}
    replies = session.ask(
        memory_recall=recall | {"exclude": state.get("shown", [])},
        message_watch=mail.watch_arguments(session.record),
        team_status={"status": "busy"},
    )
    hits = replies.get("memory_recall", {}).get("hits", [])
    session.record.first_time("shown", [hit["id"] for hit in hits])
    untold = mail.claim_untold(session.record, replies.get("message_watch", {}))
    return Reply(block([mail.mail_section(untold), Section(REFERENCE, list(map(hit_entry, hits)))]))
