"""Cursor itself is not run. These payloads have the fields that its documentation gives."""

import json

from tests.support.hooks import HookSession


class CursorSession(HookSession):
    def payload(self, **fields):
        usual = {"conversation_id": self.id, "generation_id": "g1", "cursor_version": "2.4.0"}
        places = {"workspace_roots": [str(self.place.root)], "transcript_path": str(self.transcript)}
        return json.dumps(usual | places | fields)


def test_a_session_is_briefed_guarded_reminded_and_remembered(deployment):
    project = deployment.project(files={"cart.py": "TAX = 0.1\n"})
    project.cli("init", "--client=cursor")
    project.owner.memory_save(text="Lawyers must see any change to cart.py")
    session = CursorSession(project, "cursor")

    assert "You are dev" in session.fire("sessionStart", composer_mode="agent")["additional_context"]
    assert session.fire("beforeSubmitPrompt", prompt="Raise the tax", attachments=[]) == {"continue": True}
    read = {"tool_name": "Read", "tool_input": {"file_path": str(project.root / "cart.py")}}
    assert session.fire("preToolUse", **read) == {"permission": "allow"}
    assert "Lawyers must see" in session.fire("postToolUse", **read, tool_output="{}")["additional_context"]
    denied = session.fire("preToolUse", tool_name="Write", tool_input={"file_path": ".cursor/hooks.json"})
    assert denied["permission"] == "deny" and ".cursor/hooks.json" in denied["agent_message"]

    # Cursor starts no session after compacting, so the next tool call brings the briefing.
    session.fire("preCompact", trigger="auto")
    assert "You are dev" in session.fire("postToolUse", **read)["additional_context"]

    project.agent("rev").message_send(to="dev", text="Is the tax raised?")
    assert session.fire("stop", status="aborted", loop_count=0) == {}
    assert "Is the tax raised?" in session.fire("stop", status="completed", loop_count=0)["followup_message"]
    assert session.fire("stop", status="completed", loop_count=1) == {}

    said = {"role": "user", "message": {"content": [{"type": "text", "text": "<user_query>Raise it</user_query>"}]}}
    session.transcript.write_text(json.dumps(said))
    session.fire("sessionEnd", reason="completed")
    session.settle()
    assert [hit["text"] for hit in project.owner.memory_search(query="", kinds=["conversation"])["hits"]] == [
        "Raise it"
    ]


def test_claude_codes_hooks_keep_quiet_when_cursor_runs_them_too(project):
    assert CursorSession(project, "claude").fire("SessionStart") == {}
