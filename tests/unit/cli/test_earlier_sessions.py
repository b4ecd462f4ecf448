import json
import shutil
import subprocess

import pytest

from teamgraph_cli.sessions.copies import Copies
from teamgraph_cli.sessions.finding import find_transcripts
from teamgraph_cli.sessions.reading import read_past_turns
from teamgraph_cli.sessions.repository import Repository
from teamgraph_core.workspace.checkout import find_checkout
from tests.support.transcripts import PastSessions


def git(folder, *arguments):
    subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True)


@pytest.fixture
def root(tmp_path):
    (tmp_path / "a-b/src").mkdir(parents=True)
    (tmp_path / "a-b/src/tax.py").touch()
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
        git(tmp_path / "a-b", *arguments)
    return tmp_path / "a-b"


@pytest.fixture
def past(tmp_path, monkeypatch):
    sessions = PastSessions(tmp_path / "home")
    for name, value in sessions.settings.items():
        monkeypatch.setenv(name, value)
    return sessions


def read(root):
    """Return each transcript's header and turns."""
    repository = Repository(find_checkout(root))
    found = find_transcripts(repository).transcripts
    return [(each.header, list(read_past_turns(each, repository))) for each in found]


@pytest.mark.parametrize("client", ["claude", "codex", "gemini"])
def test_a_session_belongs_by_its_recorded_directory(root, past, client):
    for name in ("linked", "deleted"):
        git(root, "worktree", "add", root.parent / name)
    shutil.rmtree(root.parent / "deleted")
    git(root, "init", "vendored")
    ours = [root, root / "src", root.parent / "linked/src", root.parent / "deleted"]
    for folder in (*ours, root.parent / "a/b", root.parent / "a-b-c", root.parent, root / "vendored", "src"):
        getattr(past, client)(folder, str(folder))
    for start in (root, root.parent / "linked"):
        assert [turns[0].turn.text for _, turns in read(start)] == list(map(str, ours))


def test_subagents_are_left_out_and_a_file_that_is_no_transcript_is_named(root, past):
    past.codex(root, "Review this", source={"subagent": "review"})
    past.gemini(root, "Look around", kind="subagent", as_document=True)
    past.gemini(root, "Ours", as_document=True)
    damaged = past.claude(root, "Lost")
    damaged.write_bytes(b"\x89PNG\n")
    found = find_transcripts(Repository(find_checkout(root)))
    assert found.problems == [f"{damaged} was not read: none of its lines is a JSON object in UTF-8."]
    assert [turns[0].turn.text for _, turns in read(root)] == ["Ours"]


def test_the_edits_that_worked_and_the_last_test_run_are_read_from_each_client(root, past):
    def claude_call(name, error="", **arguments):
        use = {"type": "tool_use", "id": f"{name}{error}", "name": name, "input": arguments}
        return [use], [{"type": "tool_result", "tool_use_id": use["id"], "is_error": bool(error), "content": error}]

    def codex_call(id, name, code, **arguments):
        call = {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(arguments)}
        return call, {"type": "function_call_output", "call_id": id, "output": f"Exit code: {code}\nOutput:\n"}

    def gemini_call(name, status, output="", **arguments):
        result = [{"functionResponse": {"response": {"output": output}}}]
        return {"id": f"{name}{status}", "name": name, "args": arguments, "status": status, "result": result}

    past.claude(
        root / "src",
        "Fix it",
        *claude_call("Edit", file_path="tax.py"),
        *claude_call("Edit", "No match", file_path="other.py"),
        *claude_call("Write", file_path="/etc/hosts"),
        *claude_call("MultiEdit", "Bad input", edits=5),
        *claude_call("Bash", "Exit code 1\n1 failed", command="pytest -q"),
        *claude_call("Bash", command="ls"),
    )
    past.codex(
        root,
        "Fix it",
        *codex_call("1", "apply_patch", 0, input="*** Add File: src/tax.py\n+x"),
        *codex_call("2", "apply_patch", 1, input="*** Add File: other.py\n+x"),
        *codex_call("3", "shell", 1, command=["bash", "-lc", "pytest -q"]),
    )
    calls = [
        gemini_call("replace", "success", file_path="src/tax.py"),
        gemini_call("replace", "cancelled", file_path="other.py"),
        gemini_call(
            "run_shell_command", "success", "Output: F\nExit Code: 1\nProcess Group PGID: 7", command="pytest -q"
        ),
    ]
    past.gemini(root, "Fix it", "Trying.", calls=calls)
    last = [turns[-1] for _, turns in read(root)]
    assert [(each.edited, each.test_run.command, each.test_run.exit_code) for each in last] == [
        (["src/tax.py"], "pytest -q", 1)
    ] * 3
    assert [each.branch for each in last] == ["main", "tax", ""]


def test_a_codex_transcript_without_screen_events_is_read_from_what_the_model_was_sent(root, past):
    def message(role, *texts):
        return {"type": "message", "role": role, "content": [{"text": text} for text in texts]}

    context = message(
        "user", "# AGENTS.md instructions for /a\n\nBe brief.", "<environment_context></environment_context>"
    )
    sent = message("developer", "Rules"), context, message("user", "Fix it"), message("assistant", "Done.")
    past.codex(root, *sent)
    past.codex(root, *sent, "Fix it", "Done.")
    assert [[each.turn.text for each in turns] for _, turns in read(root)] == [["Fix it", "Done."]] * 2


def test_a_fork_that_copied_turns_under_other_ids_keeps_only_its_own(root, past):
    parent = past.codex(root, "Fix it", "Done.")
    past.codex(root, "Fix it", "Done.", "And the docs", "Done.", forked_from_id=parent.stem[-36:])
    past.codex(root, "Fix it", "Done.")
    sessions = read(root)
    copies = Copies([header for header, _ in sessions])
    own = [[each.turn.text for each in turns if not copies.add(header, each.turn)] for header, turns in sessions]
    assert own == [["Fix it", "Done."], ["And the docs", "Done."], ["Fix it", "Done."]]
