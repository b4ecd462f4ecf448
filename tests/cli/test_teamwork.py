"""The commands of the person in charge."""

import json
import signal
import subprocess
import sys

import pytest

from tests.support.teamwork import TEAM, TeamRun, take_texts


def test_a_person_sees_and_changes_the_board(project):
    dev = project.agent("dev")
    assert json.loads(project.cli("board", "--json", "add", "Design", "the schema").stdout)["id"] == 1
    added = project.cli("board", "add", "API \x1b[2J", "--depends-on", 1, "--assignee", "dev", "--priority", "high")
    assert added.stdout.startswith("Task 2: waits for 1, dev.")
    assert [line.split()[:2] for line in project.cli("board").stdout.splitlines()[1:]] == [
        ["2", "high"],
        ["1", "medium"],
    ]
    assert "Now ready: 2." in project.cli("board", "done", 1, "--note", "By hand").stdout
    assert "Task 2 is ready for you" in take_texts(dev)
    shown = project.cli("board", "show", 2).stdout
    assert "@owner added for dev" in shown
    assert "\x1b" not in shown

    dev.file_reserve(paths=["src/**"])
    assert "src/**  dev" in project.cli("reservations").stdout
    assert project.cli("reservations", "release", "src/**").stdout == "Released src/**.\n"


def test_a_person_talks_to_an_agent_and_follows_the_traffic(project):
    dev = project.agent("dev")
    project.cli("send", "dev", "-", input="\ufeffHow far are you?")
    command = [sys.executable, "-m", "teamgraph_cli", "traffic", "--follow", "--json"]
    with subprocess.Popen(command, cwd=project.root, env=project.environment(), stdout=subprocess.PIPE) as following:
        try:
            assert json.loads(following.stdout.readline())["text"] == "How far are you?"
            dev.message_send(reply_to=1, text="Halfway")
            assert json.loads(following.stdout.readline())["text"] == "Halfway"
        finally:
            following.send_signal(signal.SIGTERM)
    dev.message_send(to="@owner", text="Which key?")
    assert "dev → @owner (response to 1)\n    Halfway" in project.cli("inbox").stdout
    again = project.cli("inbox").stdout
    assert "Halfway" not in again
    assert "Still waiting for you:\n3 " in again
    project.cli("reply", 3, "The test key")
    assert "It woke dev." in project.cli("channel", "general", "@dev thanks").stdout
    assert "The test key" in take_texts(dev)


@pytest.mark.usefixtures("no_knowledge_left")
def test_a_person_opens_and_judges_a_debate(project):
    ann, bob = project.agent("ann"), project.agent("bob")
    project.cli("debate", "open", "Which queue?", "--with", "ann", "--with", "bob")
    ann.debate(id=1, action="propose", text="JetStream"), bob.debate(id=1, action="propose", text="A table")
    ann.debate(id=1, action="pass"), bob.debate(id=1, action="pass")
    assert "teamgraph debate verdict 1" in take_texts(project.owner)
    project.cli("debate", "verdict", 1, "We have it already", "--winner", "ann")
    assert project.cli("debate", "show", 1).stdout.endswith("We have it already\nDissent: bob (2)\n")


def test_a_person_unblocks_and_cancels_a_run_which_an_agent_cannot(deployment):
    project = deployment.project(TEAM)
    run = TeamRun(project, workflow="small")
    for _ in range(3):
        run.complete("dev", "implementation")
        run.reject("rev", "review")
    assert "review has used its 3 rounds" in project.cli("run", "show", 1).stdout
    assert "Only a person" in project.cli("run", "unblock", 1, status=1, TEAMGRAPH_AGENT="neo").stderr
    assert project.cli("run", "unblock", 1).stdout == "Run 1 is at implementation, waiting for dev.\n"
    assert project.cli("run", "cancel", 1).stdout == "Run 1 is cancelled.\n"
    assert project.cli("run", "start", "Again").stdout == "Run 2 is at proposal, waiting for neo.\n"


def test_git_refuses_a_commit_without_a_run_while_the_policy_asks_and_a_foreign_hook_stays(deployment):
    project = deployment.project(TEAM)
    strict, hook = f"{TEAM}[workflow]\nrequired_for_commit = true\n", project.root / ".git/hooks/pre-commit"

    def apply(policy):
        project.apply(policy)
        return project.cli("apply").stderr

    apply(strict)
    commit = subprocess.run(
        ["git", "commit", "-am", "Unasked"], cwd=project.root, env=project.environment(), capture_output=True, text=True
    )
    assert commit.returncode == 1
    assert "only from a run" in commit.stderr
    apply(TEAM)
    assert not hook.exists()
    hook.write_text("#!/bin/sh\nmake lint\n")
    assert "add `teamgraph run check-commit || exit` to" in apply(strict)
    assert hook.read_text() == "#!/bin/sh\nmake lint\n"
