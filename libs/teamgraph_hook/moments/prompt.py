"""A turn begins: say what memory holds about the prompt, leaving out what this session already has."""

from teamgraph_hook import mail, recall
from teamgraph_hook.context import without_injected
from teamgraph_hook.events import Reply
from teamgraph_hook.freshness import Changes
from teamgraph_hook.moments.start import team_briefing
from teamgraph_hook.session import Session


def on_prompt(session: Session) -> Reply:
    changes = Changes(session, session.checkout)
    with session.record.change() as state:
        woken_by = state.pop("woken_by", "")
        state |= session.particulars(status="busy")
    if not session.adapter.injects_at_prompt:
        session.ask(team_status={"status": "busy"})
        changes.index()
        return Reply()
    sections = team_briefing(session, state)
    # When mail starts a turn, the mail is its real subject.
    prompt = woken_by if mail.WAKE_CALL in session.event.prompt else without_injected(session.event.prompt)
    calls = {"message_watch": mail.watch_arguments(state), "team_status": {"status": "busy"}}
    replies = changes.ask(recall.about_prompt(session, state, prompt) | recall.owed_knowledge(state, []) | calls)
    sections.append(mail.mail_section(mail.claim_untold(session.record, replies.get("message_watch", {}))))
    return Reply(recall.present(session, sections, replies, paths=[]))
