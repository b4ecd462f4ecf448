import os
import subprocess

import pytest

from tests.support.hooks import HOOK, HookSession
from tests.support.waiting import eventually


@pytest.fixture
def lead(project):
    project.agent("dev")
    return project.agent("lead")


def state_of(api, id):
    return api.message_status(id=id)["messages"][0]["state"]


def test_a_request_shows_at_the_next_tool_and_after_a_crash_until_it_is_answered(project, lead):
    session = HookSession(project)
    id = lead.message_send(to="dev", text="Is the build green?")["id"]
    assert session.context("PostToolUse", tool_name="Glob", tool_input={}, agent_id="a-subagent") == ""
    assert f"request {id} from lead: Is the build green?" in session.used("Glob")
    assert session.used("Glob") == ""
    assert state_of(lead, id) == "stored"

    assert "Is the build green?" in HookSession(project).context("SessionStart")
    project.agent("dev").message_send(reply_to=id, text="It is.")
    assert "Is the build green?" not in HookSession(project).context("SessionStart")


def test_mail_that_was_read_is_never_mentioned(project, lead):
    session, dev = HookSession(project), project.agent("dev")
    id = lead.message_send(to="dev", text="The build is green.", notice=True)["id"]
    fetched = [{"type": "text", "text": dev.tool("message_wait").content[0].text}]
    assert session.fire("PostToolUse", tool_name="mcp__teamgraph__message_wait", tool_response=fetched) == {}
    assert session.fire("UserPromptSubmit", prompt="Go on") == {}
    dev.message_wait(after=id, timeout_s=0)
    assert HookSession(project).fire("UserPromptSubmit", prompt="Go on") == {}


@pytest.mark.parametrize(("client", "stop"), [("claude", "Stop"), ("gemini", "AfterAgent")])
def test_an_unanswered_request_holds_up_one_stop_and_then_the_agent_is_idle(project, lead, client, stop):
    def status():
        return next(each["status"] for each in lead.team_status()["agents"] if each["name"] == "dev")

    session = HookSession(project, client)
    session.fire("PermissionRequest" if client == "claude" else "Notification")
    assert status() == "blocked"
    lead.message_send(to="dev", text="Is the build green?")
    held = session.fire(stop)
    assert held["decision"] == "block" and "Is the build green?" in held["reason"]
    assert session.fire(stop) == {}
    assert status() == "idle"


def test_a_waiting_request_wakes_a_new_claude_code_session_unless_it_is_headless(project, lead):
    project.owner.memory_save(text="Lunch is at noon in the canteen.")
    project.owner.memory_save(text="The nightly build breaks when the cache is cold.")
    assert HookSession(project, CLAUDE_CODE_ENTRYPOINT="sdk-cli").fire("Idle") == {}

    session = HookSession(project, CLAUDE_CODE_ENTRYPOINT="cli")
    lead.message_send(to="dev", text="Lunch is at noon.", notice=True)
    lead.message_send(to="dev", text="Why does the nightly build break?")
    assert "Why does the nightly build break?" in session.context("SessionStart", source="startup")
    waiter = subprocess.run(
        [*HOOK, "claude", "Idle"], input=session.payload(), env=session.environment, capture_output=True, text=True
    )
    assert waiter.returncode == 2 and "You have mail" in waiter.stderr and "nightly" not in waiter.stderr
    told = session.prompt(f"<task-notification>\n{waiter.stderr}")
    assert "the cache is cold" in told and "noon" not in told


@pytest.mark.parametrize("status", [0, 1])
def test_a_wake_up_that_wakes_nobody_leaves_the_mail_unread(project, lead, tmp_path, status):
    codex = tmp_path / "codex"
    codex.write_text(f'#!/bin/sh\necho "$@" >> "$0.calls"\nexit {status}\n')
    codex.chmod(0o755)
    session = HookSession(project, "codex", PATH=f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    session.fire("Stop")
    id = lead.message_send(to="dev", text="Is the build green?")["id"]
    calls = tmp_path / "codex.calls"
    eventually(lambda: calls.exists() and f"queue --thread {session.id}" in calls.read_text())

    assert state_of(lead, id) == "stored"
    assert "Is the build green?" in session.prompt("Hello again")
    assert state_of(lead, id) == "stored"
    session.fire("SessionEnd")
