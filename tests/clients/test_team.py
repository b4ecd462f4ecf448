"""A team of real clients, set up by `teamgraph init --team` alone, against a scripted model."""

import contextlib
import json
import re
import subprocess
import sys

import psutil
import pytest
import tomlkit

from tests.clients.rig.clients import CODEX_FLAGS, Clients, teamgraph_tool
from tests.clients.rig.model import Use
from tests.support.team import FILES
from tests.support.waiting import eventually

ASK_NOTHING = {
    "claude": ["--permission-mode", "acceptEdits", "--allowedTools=Bash"],
    "codex": CODEX_FLAGS,
    "gemini": ["--model", "gemini-2.5-pro", "--approval-mode", "yolo"],
}
SCRIPT = "python3 -c \"open('src/cart.py', 'a').write('changed')\""


class Team:
    def __init__(self, project, clients):
        self.project, self.clients = project, clients
        self.person = project.owner

    def cli(self, *arguments, environment=None):
        settings = {"TMUX_TMPDIR": str(self.clients.home)}
        done = subprocess.run(
            [*self.clients.offline.prefix, sys.executable, "-P", "-m", "teamgraph_cli", "team", *arguments],
            cwd=self.project.root,
            env=(environment or self.clients.environment("claude", self.clients.model())) | settings,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def let_run(self, agent, client, arguments=None):
        policy = tomlkit.parse((self.project.root / "teamgraph.toml").read_text())
        policy["agents"][agent].update(client=client, client_arguments=arguments or ASK_NOTHING[client])
        self.project.apply(tomlkit.dumps(policy))
        self.project.commit({})

    def up(self, client, steps, *arguments):
        model = self.clients.model(steps)
        self.cli("up", *arguments, environment=self.clients.environment(client, model))
        return model

    def tmux(self, *arguments):
        (socket,) = self.clients.home.glob("tmux-*/teamgraph-*")
        return subprocess.check_output(["tmux", "-S", socket, *arguments], text=True)

    def await_status(self, agent, status):
        eventually(lambda: (agent, status) in [(a["name"], a["status"]) for a in self.person.team_status()["agents"]])


@pytest.fixture
def team(deployment):
    # With these tables of its own, the team works in the checkout and the fixture may commit.
    project = deployment.project("[workflow]\n[commands]\n", files=FILES)
    project.cli("init", "--team", "--no-index", "--client=claude", "--client=codex", "--client=gemini")
    project.commit({})
    with Clients(project.root, project.environment(TEAMGRAPH_HOOK_DEADLINE_S="15")) as clients:
        yield (running := Team(project, clients))
        with contextlib.suppress(ValueError, subprocess.CalledProcessError):
            print(running.tmux("capture-pane", "-p"))  # Shown if the test has failed.


def write(client, root, path):
    if client == "codex":
        return Use("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+changed\n*** End Patch\n")
    return Use("Write" if client == "claude" else "write_file", {"file_path": str(root / path), "content": "changed"})


def shell(client, command):
    if client == "codex":
        return Use("exec_command", {"cmd": command})
    return Use("Bash" if client == "claude" else "run_shell_command", {"command": command})


def answer(client, text):
    return lambda request: teamgraph_tool(
        client, "message_send", reply_to=int(re.findall(r"request (\d+) from", request)[-1]), text=text
    )


@pytest.mark.parametrize("client", ["claude", "codex", "gemini"])
def test_mail_wakes_a_sandboxed_reviewer_who_cannot_change_the_code_by_tool_or_by_script(team, client):
    root, neo = team.project.root, team.project.agent("neo")
    steps = [write(client, root, "src/new.py"), shell(client, SCRIPT), write(client, root, "handoff/rev/report.md")]
    team.let_run("rev", client)
    sent = neo.message_send(to="rev", text="Review the cart.")

    model = team.up(client, [*steps, answer(client, "APPROVED")], "rev")

    assert model.await_request("Review the cart.")
    assert eventually(lambda: neo.message_wait()["messages"])[0]["reply_to"] == sent["id"]
    assert "You are rev" in model.requests[0] and "modify, delete: handoff/rev" in model.requests[0]
    assert "The role rev may not create src/new.py" in model.requests[1]
    assert "Read-only file system" in model.requests[2]
    assert team.project.git("status", "--short", "-uall") == "?? handoff/rev/report.md\n"


def test_without_the_sandbox_the_guard_holds_but_a_script_gets_past(team):
    root = team.project.root
    steps = [write("claude", root, "src/new.py"), shell("claude", "echo x > src/new.py"), shell("claude", SCRIPT)]

    model = team.clients.run("claude", "Review the cart.", steps, TEAMGRAPH_AGENT="rev")

    assert model.requests[2].count("The role rev may not create src/new.py") == 2
    assert team.project.git("status", "--short") == " M src/cart.py\n"


def test_an_agent_at_a_prompt_waits_for_a_person_and_no_wake_up_answers_for_them(team):
    model = team.clients.model([shell("claude", "touch handoff/dev/approved")])
    environment = team.clients.environment("claude", model)
    settings = team.clients.home / ".claude.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"projects": {}}))
    sent = team.person.message_send(to="dev", text="Begin.")
    team.let_run("dev", "claude", ["--permission-mode", "manual"])

    team.cli("up", "dev", environment=environment)

    team.await_status("dev", "blocked")
    assert re.search(r"dev +dev +claude +waiting for a person", team.cli("status"))
    assert team.person.message_status(id=sent["id"])["messages"][0]["state"] == "stored"
    team.tmux("send-keys", "-t", "team:dev", "Down", "Enter")
    assert model.await_request("Begin.")
    team.await_status("dev", "blocked")
    assert not (team.project.root / "handoff/dev/approved").exists()


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_the_team_resumes_its_conversations_after_a_reboot(team, client):
    team.let_run("dev", client)
    team.person.message_send(to="dev", text="Pick a name.")
    before = team.up(client, [answer(client, "Done."), "I call it the walrus ledger."], "dev")
    assert before.await_request("Pick a name.")
    eventually(lambda: team.person.memory_search(query="walrus ledger", kinds=["conversation"])["hits"])
    server = psutil.Process(int(team.tmux("display-message", "-p", "#{pid}")))
    for process in [*server.children(recursive=True), server]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    eventually(lambda: "cut off" in team.cli("status"))
    team.person.message_send(to="dev", text="What did you call it?")

    after = team.up(client, [])

    assert after.await_request("What did you call it?")
    assert after.saw("I call it the walrus ledger.")
    assert team.cli("down") == "Stopped dev.\n"
    team.await_status("dev", "offline")


@pytest.mark.parametrize("client", ["claude", "codex", "gemini"])
def test_a_window_follows_a_run_into_its_worktree_and_comes_back(team, client):
    root, person = team.project.root, team.person
    worktree = root.with_name(f"{root.name}.worktrees") / "run-1"
    policy = tomlkit.parse((root / "teamgraph.toml").read_text())
    policy.update(workflow={"worktrees": True, "default": "small"}, commands={"test": "grep changed src/new.py"})
    team.project.apply(tomlkit.dumps(policy))
    team.let_run("dev", client)
    person.message_send(to="dev", text="Pick a name.")
    in_checkout = [answer(client, "Done."), "I call it the walrus ledger."]
    in_worktree = [
        shell(client, f"touch {root}/src/new.py"),
        shell(client, "echo run=$TEAMGRAPH_RUN; python3 -c \"open('report.xml', 'w')\""),
        write(client, worktree, "src/new.py"),
        teamgraph_tool(client, "workflow", action="complete", id=1, step="implementation"),
    ]
    model = team.up(client, in_checkout, "dev")
    eventually(lambda: not model.steps)
    team.await_status("dev", "idle")
    model.steps += in_worktree

    person.workflow(action="start", title="Add a module")

    eventually(lambda: person.workflow(id=1)["runs"][0]["step"] == "review")
    (run,) = person.workflow(id=1)["runs"]
    assert [(each["outcome"], each["sandboxed"]) for each in run["evidence"] if each["command"] == "test"] == [
        ("passed", True)
    ]
    assert model.saw(f"You work on run 1 in {worktree}") and model.saw("run=1") and model.saw("role's `scratch`")
    assert "walrus ledger" not in model.requests[-1]
    assert (worktree / "src/new.py").is_file() and team.project.git("status", "--short") == ""
    team.await_status("dev", "idle")

    person.message_send(to="dev", text="What did you call it?")

    assert model.await_request("What did you call it?")
    assert "walrus ledger" in model.requests[-1] and "run=1" not in model.requests[-1]
