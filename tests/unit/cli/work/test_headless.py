"""The headless clients' command lines, and their events in the shapes that the tested versions print."""

import json

import pytest

from teamgraph_cli.wiring.clients import Wiring, hook_table
from teamgraph_cli.work.headless import HEADLESS
from teamgraph_cli.work.headless.adapter import Invocation, ToolUse, TurnState
from teamgraph_contracts.evidence import Tokens

GRANTS = ("acceptEdits", "--allowedTools=Bash", "danger-full-access", "auto_edit", "--allowed-tools=run_shell_command")
BYPASS = "--dangerously-bypass-hook-trust"
MODEL_USAGE = {"inputTokens": 20, "cacheCreationInputTokens": 10, "cacheReadInputTokens": 70, "outputTokens": 5}
EVENTS = {
    "claude": [
        {"type": "system", "subtype": "init", "session_id": "s1"},
        {
            "type": "assistant",
            "message": {"content": [{"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "make"}}]},
        },
        {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "1"}]}},
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "Built."}]}},
        {"type": "result", "subtype": "success", "is_error": False, "modelUsage": {"a": MODEL_USAGE}},
    ],
    "codex": [
        {"type": "thread.started", "thread_id": "s1"},
        {"type": "item.started", "item": {"id": "1", "type": "command_execution", "command": "make"}},
        {"type": "item.completed", "item": {"id": "1", "type": "command_execution", "command": "make"}},
        {"type": "item.completed", "item": {"id": "2", "type": "agent_message", "text": "Built."}},
        {"type": "turn.completed", "usage": {"input_tokens": 100, "cached_input_tokens": 70, "output_tokens": 5}},
    ],
    "gemini": [
        {"type": "init", "session_id": "s1"},
        {"type": "tool_use", "tool_id": "1", "tool_name": "run_shell_command", "parameters": {"command": "make"}},
        {"type": "tool_result", "tool_id": "1", "status": "success"},
        {"type": "message", "role": "assistant", "content": "Built."},
        {
            "type": "result",
            "stats": {"total_tokens": 94, "input_tokens": 90, "input": 20, "cached": 70, "output_tokens": 3},
        },
    ],
}


def command(client, folder, *arguments, sandboxed=True):
    return HEADLESS[client].command(Invocation(folder, folder, arguments, sandboxed, None))


def read(client, events):
    state = TurnState(earlier_tokens=Tokens(input=10, output=1))
    return state, [HEADLESS[client].read_line(json.dumps(event).encode(), state) for event in events]


@pytest.mark.parametrize("client", HEADLESS)
def test_rights_are_granted_only_in_the_sandbox(client, tmp_path):
    assert set(command(client, tmp_path)) & set(GRANTS)
    assert not set(command(client, tmp_path, sandboxed=False)) & set(GRANTS)


@pytest.mark.parametrize(("client", "own"), [("codex", ["-s", "read-only"]), ("gemini", ["--approval-mode=plan"])])
def test_an_agents_own_choice_of_rights_replaces_ours(client, own, tmp_path):
    assert not set(command(client, tmp_path, *own)) & set(GRANTS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_outside_the_sandbox_codex_runs_no_unapproved_hook_but_ours(tmp_path, encoding):
    ours, file = hook_table(Wiring.here(fail_closed=True), "codex"), tmp_path / ".codex/hooks.json"
    file.parent.mkdir()
    file.write_text(json.dumps({"hooks": ours}), encoding)
    assert BYPASS in command("codex", tmp_path, sandboxed=False)

    ours["Stop"].append({"hooks": [{"type": "command", "command": "./deploy"}]})
    file.write_text(json.dumps({"hooks": ours}), encoding)
    assert BYPASS not in command("codex", tmp_path, sandboxed=False)
    assert command("codex", tmp_path, BYPASS).count(BYPASS) == 1


@pytest.mark.parametrize("client", HEADLESS)
def test_events_give_the_session_the_tools_and_the_conversations_total(client):
    assert read(client, EVENTS[client][:2])[0].running == {"1"}

    state, progress = read(client, EVENTS[client])

    assert (state.session, state.running, state.last_words, state.error) == ("s1", set(), "Built.", "")
    assert [tool.subject for tool in state.tools.values()] == ["make"]
    assert state.tokens == Tokens(input=30, cached=70, output=5) and all(progress)


@pytest.mark.parametrize("client", HEADLESS)
@pytest.mark.parametrize("line", [b"Warning: no colours", b"[]", b"null", b'{"no": "type"}', b"\xff\xfe{", b""])
def test_a_line_that_is_no_event_is_no_progress(client, line):
    assert HEADLESS[client].read_line(line, state := TurnState()) is False
    assert state == TurnState()


@pytest.mark.parametrize(
    ("client", "event", "needs_login"),
    [
        ("claude", {"type": "system", "subtype": "api_retry", "error": "authentication_failed"}, True),
        ("claude", {"type": "system", "subtype": "api_retry", "error": "rate_limit"}, False),
        ("codex", {"type": "error", "message": "Missing environment variable: `OPENAI_API_KEY`."}, True),
        ("codex", {"type": "error", "message": "Reconnecting... 1/5 (unexpected status 401 Unauthorized)"}, True),
        ("codex", {"type": "turn.failed", "error": {"message": "stream disconnected"}}, False),
    ],
)
def test_a_missing_login_is_told_from_an_outage_and_neither_is_progress(client, event, needs_login):
    state, progress = read(client, [event])

    assert (state.needs_login, progress) == (needs_login, [False])


@pytest.mark.parametrize("client", ["claude", "gemini"])
def test_a_mention_in_a_prompt_attaches_no_file(client):
    assert HEADLESS[client].literal("See @.env first") == "See \\@.env first"


@pytest.mark.parametrize("name", ["message_wait", "mcp__teamgraph__message_wait", "mcp_teamgraph_message_wait"])
def test_our_tools_have_one_name_in_every_client(name):
    assert ToolUse.of(name, None) == ToolUse("message_wait")


@pytest.mark.parametrize("client", ["codex", "gemini"])
def test_outside_the_sandbox_no_folder_is_trusted_that_the_person_does_not_trust(client, tmp_path):
    def trusts(words):
        return any("trust_level" in word or "TRUST_WORKSPACE" in word for word in words)

    assert trusts(command(client, tmp_path)) and not trusts(command(client, tmp_path, sandboxed=False))
