"""What the hook does at each moment of a session. The moment after a tool is in `after_tool.py`."""

import time

from teamgraph_core.client.credentials import has_env_identity
from teamgraph_core.client.seats import Seats
from teamgraph_core.redaction import redact
from teamgraph_hook import background, own_work, recap
from teamgraph_hook.activity import add_program_edits
from teamgraph_hook.briefing import BriefingCall, build_request
from teamgraph_hook.endpoints import (
    HOOK_PROMPT,
    HOOK_START,
    HOOK_STOP,
    TEAM_STATUS,
    PromptRequest,
    StatusRequest,
    StopRequest,
)
from teamgraph_hook.events import WAKE_CALL, Reply
from teamgraph_hook.freshness import GitStatus
from teamgraph_hook.session import Session
from teamgraph_hook.state import SessionState

_MAX_PROMPT_CHARACTERS = 20_000
_MAX_REMINDED = 1000


def on_start(session: Session) -> Reply:
    """Brief a session that starts, resumes or has been compacted."""
    with session.record.change() as state:
        if "seen" not in state or state.get("unattended"):
            state["tokens_since"] = time.time()
        recap.begin(session, state)
        state.update(session.current_state("idle"))
        state.update({**_nothing_shown(), "ended": False})
        if not session.event.compacted:
            state.update({"had_turn": False, "mail_woke": 0})
            own_work.begin_anew(state)
    background.add_job(session, "start")
    if session.is_unattended and session.adapter.prepends_start_context:
        GitStatus(session).changes()  # It notes the work that was there before the session.
        return Reply()  # All of the briefing stays owed, and comes with the prompt.
    if state["owed_recap"] and not recap.wait_for_last_session(session):
        state["owed_recap"] = False  # Only for this request: half a recap would mislead.
    call = BriefingCall(session, session.checkout, HOOK_START, build_request(session, state, "idle"))
    return Reply(call.text(GitStatus(session).changes))


def on_prompt(session: Session) -> Reply:
    """Give the model new mail and what memory holds about the prompt."""
    with session.record.change() as state:
        woken_by = state.pop("woken_by", "")
        is_first = not (state.get("prompted") or state.get("had_turn") or session.is_unattended)
        state.update({**session.current_state("busy"), "prompted": True})
        own_work.begin_turn(state)
    if not session.adapter.injects_at_prompt:
        git_status = GitStatus(session)
        session.call(TEAM_STATUS, StatusRequest(status="busy"))
        if git_status.changes().paths != []:
            background.add_index_job(session, session.checkout)
        return Reply()
    # When mail starts a turn, the mail is its real subject.
    prompt = woken_by if WAKE_CALL in session.event.prompt else session.adapter.typed(session.event.prompt)
    if state.get("owed_recap"):
        recap.wait_for_last_session(session)
    request: PromptRequest = {
        **build_request(session, state, "busy", first_prompt=is_first),
        "prompt": redact(_without_middle(prompt)),
        "instructions_file": session.adapter.instructions_file,
    }
    call = BriefingCall(session, session.checkout, HOOK_PROMPT, request)
    return Reply(call.text(GitStatus(session).changes))


def on_needs_person(session: Session) -> Reply:
    session.record.update(status="blocked")
    session.call(TEAM_STATUS, StatusRequest(status="blocked", doing="waiting for a person to approve a tool call"))
    return Reply()


def on_stop(session: Session) -> Reply:
    """Capture the turn, and have it go on if a teammate's request is unanswered or its work breaks a rule."""
    from teamgraph_hook.stop_check import StopCheck  # Late, so that a prompt does not pay for it.

    with session.record.change() as state:
        state.update({**session.current_state("busy"), "owed_recap": False})
    background.add_index_job(session, session.checkout)
    background.add_job(session, "transcript")
    background.start_worker(session)
    background.start_waiter(session)
    request = StopRequest(
        may_remind=not session.event.continued, reminded=state.get("reminded", []), newer_than=state.get("mail_told", 0)
    )
    check = StopCheck(session, state)
    reminder = session.call(HOOK_STOP, request)
    add_program_edits(session, state, check.changed_by_programs())
    reply = check.reply()
    if not reminder or not reminder["text"]:
        if reply.refusal:
            session.call(TEAM_STATUS, StatusRequest(status="busy"))
        else:
            session.record.update(status="idle")
        return reply
    with session.record.change() as state:
        state["reminded"] = [*state.get("reminded", []), *reminder["reminded"]][-_MAX_REMINDED:]
        state["mail_told"] = max(state.get("mail_told", 0), reminder["newest_message"])
    return reply._replace(refusal="\n".join(filter(None, (reminder["text"], reply.refusal))))


def on_compact(session: Session) -> Reply:
    """Capture the conversation before the client shortens it, and take the model to have lost what it was shown."""
    with session.record.change() as state:
        state.update(session.current_state("busy"))
        state.update({**_nothing_shown(), "compacted": True})
    background.add_job(session, "transcript")
    background.start_worker(session)
    return Reply()


def on_end(session: Session) -> Reply:
    with session.record.change() as state:
        state.update({**session.current_state("idle"), "ended": True})
    background.add_job(session, "end")
    background.start_worker(session)
    if not has_env_identity():
        Seats(session.url, session.project).end_session(session.event.session)
    return Reply()


def _nothing_shown() -> SessionState:
    return {"owed_team": True, "owed_knowledge": True, "shown": [], "files_told": [], "deferred": []}


def _without_middle(prompt: str) -> str:
    """Cut a long prompt down to its two ends, since the question may come before a paste or after it."""
    half = _MAX_PROMPT_CHARACTERS // 2
    return prompt[:half] + prompt[-half:] if len(prompt) > _MAX_PROMPT_CHARACTERS else prompt
