import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.hooks import HookSession
from tests.support.transcripts import PastSessions, append

SECRET = "ghp_" + "a1B2" * 9


@pytest.fixture
def past(tmp_path):
    return PastSessions(tmp_path / "clients")


def run_import(project, past, *flags, **settings):
    reply = json.loads(project.cli("sessions", "import", "--json", *flags, **past.settings, **settings).stdout)
    return [(each["result"], each["turns"]) for each in reply["sessions"]]


def hits(api):
    return api.memory_search(query="", kinds=["conversation"], limit=100)["hits"]


def said(api):
    return sorted(hit["text"] for hit in hits(api))


def proposals(project):
    return [(each["title"], each["reason"]) for each in project.owner.proposal_list()["proposals"]]


def resume(project, file):
    session = HookSession(project)
    session.id, session.transcript = file.stem, file
    return session


def test_each_turn_is_imported_once_as_it_was_said_and_recurring_corrections_are_proposed(each_store, past):
    project = each_store.project()
    first = past.claude(project.root, "/fix stop using pip, use uv", branch="deps")
    fork = shutil.copy(first, first.with_stem("fork"))
    past.claude(project.root, f"Never log {SECRET} here", file=fork)
    past.codex(project.root, "We use uv, not pip.")
    past.gemini(project.root, "Refunds take five days.")

    listed = project.cli("sessions", "import", "--dry-run", **past.settings).stdout
    assert "Would import 4 sessions with 4 turns" in listed and "We use uv" in listed and SECRET not in listed
    assert not hits(project.owner)
    assert run_import(project, past) == [("imported", 1)] * 4
    found = sorted(hits(project.agent("rev")), key=lambda hit: hit["time"])
    assert [(hit["time"][:16], hit.get("branch")) for hit in found] == [
        *(("2025-03-01T09:01", "deps"), ("2025-03-01T09:02", "main")),
        *(("2025-03-01T09:04", "tax"), ("2025-03-01T09:06", None)),
    ]
    assert SECRET not in str(found)
    assert proposals(project) == [("Use uv, not pip", "Said in 2 earlier sessions.")]

    past.claude(project.root, "Use uv instead of pip", file=first)
    assert run_import(project, past) == [("unchanged", 0), ("imported", 1), ("unchanged", 0), ("unchanged", 0)]
    assert len(hits(project.owner)) == 5 and len(proposals(project)) == 1


def test_an_imported_session_is_recapped_on_the_branch_that_it_moved_to(project, past):
    past.now = datetime.now(UTC) - timedelta(days=10)
    run = {"type": "tool_use", "id": "run", "name": "Bash", "input": {"command": "pytest"}}
    failure = {"type": "tool_result", "tool_use_id": "run", "is_error": True, "content": "Exit code 1"}
    edit = {"type": "tool_use", "id": "edit", "name": "Edit", "input": {"file_path": str(project.root / "cart.py")}}
    file = past.claude(project.root, "Add refunds", [run], [failure])
    contents = ("Use a branch", [{"type": "text", "text": "Remaining: the docs"}, edit])
    past.claude(project.root, *contents, branch="refunds", file=file)
    project.git("switch", "-qc", "refunds")
    run_import(project, past)
    assert (
        "Changed: cart.py\n  Last test: `pytest` failed (exit 1), before the last edits\n  Said to remain: the docs"
    ) in HookSession(project).context("SessionStart")


def test_a_recap_passes_over_the_answer_to_a_notification_and_falls_back_on_the_last_words(project, past):
    past.now = datetime.now(UTC) - timedelta(hours=1)
    file = past.claude(project.root, "Add refunds")
    append(file, {"type": "assistant", "message": {"content": "Remaining: the docs", "stop_reason": "end_turn"}})
    past.claude(project.root, "<task-notification>Done</task-notification>", "The build has finished.", file=file)
    run_import(project, past)
    assert project.cli("recap").stdout.endswith("Goal: Add refunds\n  Said to remain: the docs\n")

    edit = {"type": "tool_use", "id": "edit", "name": "Edit", "input": {"file_path": str(project.root / "README.md")}}
    past.claude(project.root, "Write them", [edit], [], "The example needs a look.", file=file)
    run_import(project, past)
    assert project.cli("recap").stdout.endswith("Changed: README.md\n  Last reply ended: The example needs a look.\n")


def test_what_the_hooks_read_or_a_person_forgot_is_not_imported_even_from_a_fork(project, past, tmp_path):
    captured, paused, forgotten = (past.claude(project.root, text) for text in ("Live.", "Paused.", "Regretted."))
    for file, mode in ((captured, "on"), (paused, "off")):
        session = resume(project, file)
        session.environment["TEAMGRAPH_CAPTURE"] = mode
        session.fire("Stop")
        session.settle()
    assert run_import(project, past) == [("captured", 0), ("captured", 0), ("imported", 1)]
    project.cli("capture", "forget", forgotten.stem[:8])
    for file in (paused, forgotten):
        shutil.copy(file, file.with_stem(f"fork-{file.stem}"))
    past.claude(project.root, "And this too.", file=forgotten)
    paused.unlink()
    assert run_import(project, past, "--private") == [("captured", 0), ("forgotten", 0), *[("unchanged", 0)] * 2]
    assert said(project.owner) == ["Live."]

    # Memory alone knows as much, once this machine's records are gone.
    for records in {spool.folder.partition("/spool/")[0] for spool in session.spools()}:
        shutil.rmtree(records)
    assert run_import(project, past, "--private", "--dry-run")[:2] == [("captured", 0), ("forgotten", 0)]


def test_a_private_import_stays_from_the_team_with_its_corrections(project, past):
    files = [past.claude(project.root, text) for text in ("Never mock the database.", "Never mock the database!")]
    project.cli("capture", "pause")
    assert "Capture is paused" in project.cli("sessions", "import", status=1, **past.settings).stderr
    project.cli("capture", "on")
    assert run_import(project, past, "--private") == [("imported", 1)] * 2

    past.claude(project.root, "Said later.", file=files[0])
    past.codex(project.root, "Never mock the database, ever.")
    assert run_import(project, past) == [("imported", 1), ("unchanged", 0), ("imported", 1)]
    session = resume(project, files[1])
    session.fire("SessionEnd")
    session.settle()
    assert len(said(project.owner)) == 4
    assert said(project.agent("rev")) == ["Never mock the database, ever."] and not proposals(project)
    call = {"tool_name": "Bash", "tool_input": {"command": "teamgraph search database"}}
    assert "person's login" in str(HookSession(project, agent=None).fire("PreToolUse", **call))
