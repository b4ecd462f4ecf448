"""What a recap takes from prompts, replies and commands, which session it tells of, and how long it is."""

import json
from datetime import UTC, datetime

import pytest

from teamgraph_contracts.operations import recaps
from teamgraph_contracts.operations.hooks import RecapRequest
from teamgraph_hook.clients import adapter_for
from teamgraph_hook.events import Moment
from teamgraph_memory.briefing.recap import may_be_due
from teamgraph_memory.recaps.prompts import asks_to_resume
from teamgraph_memory.recaps.records import Record
from teamgraph_memory.recaps.remaining import last_words, remaining_work
from teamgraph_memory.recaps.selection import choose
from teamgraph_memory.recaps.wording import HEADING, format_recap


def record(session="one", **fields):
    return Record(session, "shared", "feature", **fields)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Done. Remaining: wire it in, test_async is still failing.", ["wire it in, test_async is still failing"]),
        ("The parser is in; remaining: the docs", ["the docs"]),
        ("## 🚀 **Next steps**\n\n1. Wire it in\n   - a detail\n2. ✅ Lint\n3. Ship\n\nBye.", ["Wire it in", "Ship"]),
        ("**Still to do:**\nThe migration.\n\n## Notes\n- Other", ["The migration"]),
        ("- Done: the parser\n- TODO:\n  - the docs\n- Lint is clean", ["the docs"]),
        ("- [x] Parser\n- [ ] Docs", ["Docs"]),
        ("Two tests still fail:\n- test_a\n- test_b", ["test_a", "test_b", "Two tests still fail"]),
        ("It works. I haven’t updated the docs yet. Shall I?", ["I haven't updated the docs yet"]),
        (
            "`test_async` is failing. The flag is not wired in yet.",
            ["`test_async` is failing", "The flag is not wired in yet"],
        ),
        ("**Next session:** the history page", ["the history page"]),
        ("### Deferred (not bugs)\n- The redirect", ["The redirect"]),
        ("Fixed the remaining errors:\n- a typo", []),
        ("The remaining callers are unchanged.\n- a.py", []),
        ("Remaining: none.", []),
        ("All tests pass. What's next?", []),
        ("If it still fails, tell me. It was still failing before.", []),
        ("It skips orders that are not paid yet, and still fails gracefully.", []),
        ("Next.js serves it. The remaining callers are unchanged.", []),
        ("```\n# TODO: remove\n```\n> Remaining: a quote", []),
    ],
)
def test_what_remains_is_quoted_from_a_closing_message(message, expected):
    assert remaining_work(message) == expected


@pytest.mark.parametrize(
    "prompt",
    [
        *("continue", "Please continue.", "OK, keep going", "carry on", "Let's pick up where we left off"),
        *("where did we leave off?", "Where were we?", "What were we working on yesterday?", "what's left to do?"),
        *("what should I do next?", "What do we need to work on now?", "continue implementing"),
        *("where did we leave off? I forgot", "Back from lunch, where were we?"),
        *("catch me up", "Remind me what I was doing", "what did we do last time?", "resume the previous task"),
    ],
)
def test_these_ask_for_the_work_in_hand(prompt):
    assert asks_to_resume(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "hello",
        "continue the loop on an empty line",
        "Where is the session stored?",
        "how does resume work?",
        "Where are the tasks?",
        "What should the parser do next?",
        "continue implementing retries",
    ],
)
def test_these_do_not(prompt):
    assert not asks_to_resume(prompt)


def test_continue_brings_an_older_session_only_as_the_first_prompt_or_by_naming_it():
    assert may_be_due(RecapRequest(first_prompt=True), "continue")
    assert not may_be_due(RecapRequest(), "Continue from where you left off.")
    assert may_be_due(RecapRequest(), "continue from yesterday")


def test_what_remains_outlasts_thanks_a_question_and_a_commit_but_not_more_work():
    session = record()
    for prompt, reply in (
        ("hi", "Hello."),
        ("Add retries to fetch", "Remaining: the docs."),
        ("Why three tries?", "It is usual."),
        ("where were we?", "At the retries."),
        ("commit and push", "Pushed."),
        ("ok, thanks!", "You are welcome."),
    ):
        session.add_prompt(prompt)
        session.add_reply(reply)
    assert (session.goal, session.last_request, session.remaining) == ("Add retries to fetch", "", ["the docs"])
    session.add_prompt("yes, do it")
    session.add_reply("They are written.")
    assert session.remaining == []


@pytest.mark.parametrize(
    ("line", "has_result"),
    [
        *((line, True) for line in ("pytest -q", "cd api && uv run pytest 2>&1", "CI=1 timeout 60 npm run test:unit")),
        *((line, True) for line in ("python -m unittest", "go test ./...", "./gradlew :app:test", "npx vitest run")),
        *((line, False) for line in ("pytest | tail -5", "cargo test || true", "make test; echo done", "pytest &")),
        ("bash -c 'pytest | tail'", False),
    ],
)
def test_a_status_counts_only_if_the_line_passes_on_that_of_the_tests(line, has_result):
    session = record()
    session.add_command(line, 0, time=1)
    assert (session.test_command, session.exit_code) == (line, 0 if has_result else None)


@pytest.mark.parametrize(
    "line",
    [
        "pip install pytest",
        "uv add pytest",
        "grep -r pytest .",
        "test -f a",
        "pytest --version",
        "git commit -m 'npm test'",
    ],
)
def test_these_run_no_tests(line):
    session = record()
    session.add_command(line, 0, time=1)
    assert not session.test_command


def gemini(report):
    return {"tool_name": "run_shell_command", "tool_response": {"llmContent": report}}


@pytest.mark.parametrize(
    ("client", "payload", "expected"),
    [
        ("claude", {"tool_response": {"stdout": "Exit code 1"}}, 0),
        ("claude", {"tool_response": {"stdout": "", "backgroundTaskId": "b1"}}, None),
        ("claude", {"tool_response": {"stdout": "", "interrupted": True}}, None),
        ("claude", {"hook_event_name": "PostToolUseFailure", "error": "Exit code 2\nboom"}, 2),
        ("claude", {"hook_event_name": "PostToolUseFailure", "error": "Command timed out"}, None),
        ("gemini", gemini("Output: Exit Code: 1\nok\nProcess Group PGID: 7\n</untrusted_context>"), 0),
        ("gemini", gemini("Output: no\nExit Code: 3\nBackground PIDs: 8, 9\nProcess Group PGID: 7"), 3),
        ("gemini", gemini("Output: (empty)\nSignal: 9\nProcess Group PGID: 7"), None),
        ("gemini", gemini("Command moved to background (PID: 7)."), None),
        ("codex", {"tool_use_id": "call_1"}, 4),
        ("codex", {"tool_use_id": "call", "tool_response": "5 passed"}, None),
        ("cursor", {"tool_name": "Shell", "tool_output": '{"exitCode": 1}'}, 1),
        ("cursor", {"tool_name": "Shell", "tool_output": "5 passed"}, None),
    ],
)
def test_an_exit_code_is_taken_only_from_what_the_client_states(client, payload, expected, tmp_path):
    (transcript := tmp_path / "rollout.jsonl").write_text(
        json.dumps({"payload": {"item": {"id": "call_1", "exit_code": 4}}})
    )
    usual = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "transcript_path": str(transcript)}
    assert adapter_for(client).read(Moment.AFTER_TOOL, usual | payload).exit_code == expected


REAL = record("real", active=1, goal="Add retries", files=["src/retry.py"], remaining=["update the changelog"])


@pytest.mark.parametrize(
    ("later", "chosen"),
    [
        ({"goal": "What is this?"}, "real"),
        ({"goal": "Review it", "remaining": ["a nit"]}, "real"),
        ({"goal": "Fix a typo", "files": ["README.md"]}, "real"),
        ({"files": ["src/retry.py"]}, "later"),
        ({"files": ["CHANGELOG.md"]}, "later"),
        ({"files": ["a.py", "b.py", "c.py"]}, "later"),
        ({"files": ["a.py"], "exit_code": 1}, "later"),
    ],
)
def test_a_later_session_hides_unfinished_work_only_by_real_work_of_its_own(later, chosen):
    assert choose([REAL, record("later", active=2, **later)]).record.session == chosen


def test_a_session_that_continues_inherits_the_goal_and_while_it_runs_nobody_else_is_told():
    sessions = [REAL, record("later", active=2, continues=True, files=["src/fetch.py"])]
    assert (choose(sessions).record.session, choose(sessions).record.goal) == ("later", "Add retries")
    assert choose(sessions, running={"later"}) is None
    assert choose([REAL, record("later", active=2, files=["a.py"])], running={"later"}).record == REAL


def test_a_plan_counts_where_nothing_was_changed_but_an_echo_of_a_recap_does_not():
    assert choose([record(goal="Plan retries", remaining=["build them"])])
    assert choose([record(remaining=["build them"]), record("other", goal="What is this?")]) is None


def test_the_fullest_recap_takes_about_200_tokens_and_no_text_can_start_a_line():
    now, long = datetime.now(UTC), "word\n- [session " * 20
    recap = recaps.Recap(
        **dict.fromkeys(("goal", "last_request", "since"), long),
        session="1" * 36,
        agent="agent-1",
        branch="feature/retries",
        time=now,
        files=[f"src/package/module_{number}.py" for number in range(200)],
        test=recaps.TestRun(command="x" * 90, exit_code=1, edited_since=True),
        remaining=[long] * 6,
    )
    text = format_recap(recap, now)
    assert len(HEADING + text) / 4 < 225 and text.count("\n") == 6 and " more\n" in text


def test_a_reply_that_no_prompt_asked_for_adds_to_what_remains_and_replaces_it_only_after_edits():
    session = record()
    session.add_prompt("Add retries to fetch")
    for reply in ("Remaining: the docs.", "The build has finished.", "Two tests still fail."):
        session.add_reply(reply)
    assert session.remaining == ["the docs", "Two tests still fail"]
    session.add_turn_files(["docs/retries.md"])
    session.add_reply("All is done.")
    assert session.remaining == []


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            f"{'It is long. ' * 3}{'word ' * 40}ends.\n\nThe test needs updating. Shall I?",
            "The test needs updating. Shall I?",
        ),
        ("## Choices\n- **Redis**\n- A file\n\n---\nLet me know if you need more!", "Choices; Redis; A file"),
        ("```\nmake\n```", ""),
    ],
)
def test_a_replys_last_words_are_whole_sentences_without_code_or_courtesies(message, expected):
    assert last_words(message) == expected


def test_the_last_words_outlast_an_aside_but_do_not_pass_for_the_answer_to_a_later_request():
    session = record()
    for prompt, reply in (("Add retries to fetch", "Shall I add a limit?"), ("thanks", "You are welcome.")):
        session.add_prompt(prompt)
        session.add_reply(reply)
    assert session.last_words == "Shall I add a limit?"
    session.add_prompt("Now add a cache")
    assert session.last_words == ""


def test_a_plan_comes_before_older_work_that_was_finished():
    finished, plan = (
        record("done", active=1, files=["a.py"]),
        record("plan", active=2, goal="Plan", remaining=["build"]),
    )
    assert choose([finished, plan]).record.session == "plan"
    assert choose([finished, plan, record("built", active=3, files=["b.py"])]).record.session == "built"
