"""Where the last session stopped, through the real hook and command."""

import json
from datetime import UTC, datetime, timedelta

from teamgraph_core.client.http import Client
from tests.support.hooks import HookSession
from tests.support.indexing import indexed

SECRET = "ghp_" + "a1B2" * 9
FILES = {"src/fetch.py": "def fetch(): ...\n", "docs/favicon.md": "# Favicons\n\nWhere did we leave off the favicon?\n"}
REMAINING = "Said to remain: wire it in, test_async is still failing"
HEADING = "Where the last session on this branch stopped. It is reference"


def work(project, agent="dev", **settings):
    """A session that edits one file with a tool and one with a program, and stops with its tests failing."""
    session, goal = HookSession(project, agent=agent, **settings), f"Add retries to fetch, with the token {SECRET}"
    session.prompt(goal)
    project.write({"src/retry.py": "def retry(): ...\n"})
    session.used("Write", file_path=str(project.root / "src/retry.py"))
    session.fire("PreToolUse", tool_name="Bash", tool_input={"command": "echo new > src/fetch.py"})
    project.write({"src/fetch.py": "def fetch(tries): ...\n"})
    session.ran("sh generate.sh && pytest -q", exit_code=1)
    session.say(goal, "I added the helper.\n\nRemaining: wire it in, test_async is still failing.")
    session.fire("Stop")
    session.settle()
    return session


def told(project, agent="dev", client="claude", **fields):
    session = HookSession(project, agent=agent, client=client)
    text = json.dumps(session.fire("sessionStart" if client == "cursor" else "SessionStart", **fields))
    session.settle()
    return text


def test_a_start_and_a_question_bring_the_recap_until_the_branch_is_merged(deployment):
    project = indexed(deployment, FILES)
    project.git("switch", "-qc", "retries")
    first = work(project)
    first.say("<task-notification>Done</task-notification>", "The build has finished.")
    first.fire("Stop")
    first.settle()
    assert HEADING not in first.context("SessionStart", source="resume") + first.prompt("continue")
    assert HEADING not in told(project, source="compact")
    assert HEADING not in told(project, "rev")  # The session is still running.
    first.fire("SessionEnd")
    first.settle()
    assert REMAINING in told(project, "rev", "cursor")

    second = HookSession(project)
    start = second.context("SessionStart")
    assert f"by dev, on branch retries, {datetime.now(UTC):%Y-%m-%d}" in start and SECRET not in start
    assert "Changed: src/fetch.py, src/retry.py\n  Last test: `sh generate.sh && pytest -q` failed (exit 1)\n" in start
    answer = second.prompt("Where did we leave off?")
    assert REMAINING in start and REMAINING in answer and "favicon" not in answer
    second.say(f"{answer}\nWhere did we leave off?", "Remaining: something that I made up.")
    second.fire("Stop")
    assert second.prompt("continue") == ""
    second.settle()

    project.commit({})
    assert REMAINING in HookSession(project).prompt("continue")
    project.git("switch", "-q", "main")
    assert HEADING not in told(project) and REMAINING in project.cli("recap").stdout
    project.git("merge", "-q", "--squash", "retries")
    project.commit({})
    project.git("switch", "-q", "retries")
    assert HEADING not in told(project) and "No session" in project.cli("recap").stdout
    assert len(json.loads(project.cli("recap", "--all", "--json").stdout)["recaps"]) == 1


def test_a_recap_keeps_to_the_capture_mode_and_goes_with_its_session(deployment):
    project = indexed(deployment, FILES)
    work(project, TEAMGRAPH_CAPTURE="pause")
    assert project.agent("dev").recap_list()["recaps"] == []
    switched = HookSession(project, TEAMGRAPH_CAPTURE="pause")
    switched.prompt("Hello")
    project.write({"src/hidden.py": ""})
    switched.ran("sh generate.sh")
    switched.environment["TEAMGRAPH_CAPTURE"] = "on"
    switched.fire("Stop")
    switched.settle()
    assert project.agent("dev").recap_list()["recaps"] == []
    session = work(project, TEAMGRAPH_CAPTURE="private")
    assert REMAINING in told(project) and project.agent("rev").recap_list()["recaps"] == []
    project.cli("capture", "forget", session.id)
    assert project.agent("dev").recap_list()["recaps"] == []


def test_stored_turns_alone_make_a_recap_for_their_person_with_the_files_that_may_be_seen(each_store):
    project = each_store.project('[project]\nexclude = ["vendor/**"]\n[roles.docs]\npaths.read = ["docs/**"]')

    def ingest(session, days_ago):
        time = (datetime.now(UTC) - timedelta(days=days_ago)).isoformat()
        reply = {"speaker": "claude", "text": "Next: the index.", "files": ["docs/a.md", "src/a.py", "vendor/a.py"]}
        turns = [{"id": "1", "speaker": "user", "text": "Write the manual"}, {"id": "2", **reply}]
        project.owner.transcript_ingest(session=session, turns=[turn | {"time": time} for turn in turns])

    ingest("old", days_ago=5)
    assert project.owner.recap_list()["recaps"] == []
    ingest("recent", days_ago=3)
    (recap,) = project.owner.recap_list()["recaps"]
    assert (recap["goal"], recap["remaining"]) == ("Write the manual", ["the index"])
    assert recap["files"] == ["src/a.py", "docs/a.md"]
    assert project.agent("writer", "docs").recap_list()["recaps"][0]["files"] == ["docs/a.md"]
    invitation = project.owner.person_invite(name=f"m{project.id}")["invitation"]
    login = Client(each_store.url).log_in(invitation)
    assert project.as_token(login["token"]).recap_list()["recaps"] == []

    project.owner.transcript_forget(session="recent")
    ingest("recent", days_ago=3)
    assert project.owner.recap_list()["recaps"] == []


def test_work_goes_along_from_the_tracked_branch_stays_on_any_other_and_expires_with_activity(deployment):
    project = indexed(deployment, FILES)
    dev = project.agent("dev")
    for branch, path in (("main", "a.py"), ("first", "b.py"), ("", "c.py"), ("second", "d.py")):
        dev.activity_record(session="one", branch=branch, edited=[path])
    by_branch = {each["branch"]: each["files"] for each in dev.recap_list()["recaps"]}
    assert by_branch == {"first": ["c.py", "b.py", "a.py"], "second": ["d.py"]}

    page, tomorrow = {"next": ""}, (datetime.now(UTC) + timedelta(days=1)).isoformat()
    while "next" in page:
        arguments = {"chore": "activity", "after": page["next"], "active_since": tomorrow}
        page = deployment.call_as_service("memory_upkeep", project.id, **arguments)
    assert dev.recap_list()["recaps"] == []
