"""What a session's record says after a briefing, and what a hook does when it cannot store one."""

import errno
import time

import pytest

from teamgraph_contracts.operations.hooks import BriefingEntry, BriefingRequest, HookBriefing
from teamgraph_hook.briefing import build_request, mark_shown
from teamgraph_hook.clients import adapter_for
from teamgraph_hook.events import Event, Moment
from teamgraph_hook.records import SessionRecord
from teamgraph_hook.runner import run_context_hook
from teamgraph_hook.session import Session

NOTE = BriefingEntry(heading="Recalled:", text="- a note", ids=["note", "reply"])
MAIL = BriefingEntry(heading="Mail:", text="- a request", message=7)
WORK = BriefingEntry(heading="Work:", text="- a task")
DEFERRED_WORK = {"heading": "Work:", "text": "- a task"}


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("TEAMGRAPH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TEAMGRAPH_AGENT", "dev")


def shown(state, sent=(), **reply):
    briefing = HookBriefing(**reply).to_wire()
    return [entry["text"] for entry in mark_shown(state, sent, briefing, briefing["entries"])]


def test_of_two_parallel_hooks_with_the_same_reply_only_one_shows_it():
    state = {"deferred": [DEFERRED_WORK]}
    reply = {"sent": [DEFERRED_WORK], "entries": [WORK, MAIL, NOTE], "newest_message": 7}
    assert shown(state, **reply) == ["- a task", "- a request", "- a note"]
    assert shown(state, **reply) == []
    assert state == {"shown": ["note", "reply"], "mail_told": 7, "deferred": []}


def test_what_did_not_fit_is_kept_once_for_the_next_hook():
    state = {"deferred": [DEFERRED_WORK]}
    for _ in range(2):
        shown(state, sent=[DEFERRED_WORK], deferred=[WORK, MAIL], newest_message=7)
    assert sorted(entry["text"] for entry in state["deferred"]) == ["- a request", "- a task"]


def test_what_is_owed_changes_only_when_the_reply_says_so():
    state = {"owed_team": True, "owed_knowledge": True, "owed_paths": ["a.py"]}
    shown(state)
    assert state["owed_team"] and state["owed_knowledge"] and state["owed_paths"] == ["a.py"]
    shown(state, owed_knowledge=False, owed_paths=[], recalled_path="a.py")
    assert (state["owed_knowledge"], state["owed_paths"], state["files_told"]) == (False, [], ["a.py"])


@pytest.mark.parametrize("state", [{}, {"shown": ["a"], "role": "dev", "unsaid": [["Your open work:", ["- a task"]]]}])
def test_an_empty_record_or_an_earlier_releases_makes_a_valid_request(tmp_path, state):
    session = Session(adapter_for("claude"), Event(Moment.PROMPT, "one", str(tmp_path)), time.monotonic() + 1)
    assert BriefingRequest.parse(build_request(session, state, "busy")).shown == state.get("shown", [])


def test_each_kind_of_notice_is_claimed_once(tmp_path):
    record = SessionRecord(str(tmp_path), "one")
    assert [record.claim_notice(kind) for kind in ("off", "unchecked", "off")] == [True, True, False]


@pytest.mark.parametrize("moment", [Moment.START, Moment.PROMPT])
def test_on_a_full_disk_the_person_is_told_why_memory_is_off(tmp_path, monkeypatch, moment):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("TEAMGRAPH_HOOK_DEADLINE_S", "15")
    monkeypatch.setattr(SessionRecord, "change", fail)
    event = Event(moment, "one", str(tmp_path), prompt="Hello")

    reply = run_context_hook(adapter_for("claude"), moment, lambda: event, time.monotonic())

    assert f"which holds {tmp_path / 'home'}, is full" in reply.notice
