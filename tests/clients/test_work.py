"""`teamgraph work` with the real clients in their sandboxes, against a scripted model."""

import signal
import subprocess
from pathlib import Path

import pytest
import tomlkit

from teamgraph_cli.team.starter import team_policy
from teamgraph_cli.work.headless import HEADLESS
from teamgraph_cli.work.headless.adapter import Invocation
from tests.clients.rig.unattended import Work
from tests.support.team import FILES
from tests.support.waiting import eventually

WORKFLOW = """
[commands]
test = "grep -q 'TOTAL = 1' src/cart.py"

[workflow]
worktrees = true
default = "quick"

[[workflow.steps.quick]]
name = "implementation"
roles = ["dev"]
runs = ["test"]

[[workflow.steps.quick]]
name = "review"
roles = ["rev"]
on_reject = "implementation"
binds = ["**"]
"""


@pytest.fixture
def shop(deployment):
    project = deployment.project(files=FILES)
    project.cli("init", "--no-index", "--client=claude", "--client=codex", "--client=gemini")
    policy = tomlkit.parse(team_policy(project.root) + WORKFLOW)
    policy["agents"]["rev"]["client"] = "codex"
    project.apply(tomlkit.dumps(policy))
    project.commit({})
    return project


def test_a_run_survives_a_kill_and_a_question_and_ends_on_a_branch(shop, clients):
    def script(turn):
        if turn.step == "review":
            yield turn.append("src/cart.py", "TOTAL = 2\n")
            yield turn.complete(outcome="approved")
        elif turn.number == 1:
            yield turn.tool("message_send", to="@owner", text="Which total?")
            yield turn.shell("sleep 600")
        else:
            yield turn.append("src/cart.py", "TOTAL = 1\n")
            yield turn.complete()

    work, title = Work(clients, script), "--version of the cart"
    with work.start("--note=Count in cents.", "--", title) as killed:
        try:
            eventually(lambda: "sleep" in [process.info["name"] for process in work.client_processes()])
        finally:
            killed.send_signal(signal.SIGKILL)
    eventually(lambda: not work.client_processes())

    (stopped,) = work.summary()["runs"]
    (question,) = stopped["questions"]
    assert (stopped["outcome"], question["text"], len(work.model.turns)) == ("stopped", "Which total?", 1)

    shop.owner.message_send(reply_to=question["id"], text="Make it one.")
    (run,) = work.summary("--retries=0", "--", title)["runs"]

    assert (run["id"], run["outcome"]) == (1, "ready")
    assert shop.git("show", f"{run['branch']}:src/cart.py") == "TOTAL = 0\nTOTAL = 1\n"
    assert shop.git("show", "main:src/cart.py") == "TOTAL = 0\n"
    _, resumed, review = work.model.turns
    assert resumed.number == 2 and "> Make it one." in resumed.prompt
    assert [turn.prompt.count("Count in cents.") for turn in work.model.turns] == [1, 1, 1]
    assert review.client == "codex" and "The role rev may not modify src/cart.py" in review.conversation
    assert {(each["agent"], each["step"]) for each in run["usage"]} == {("dev", "implementation"), ("rev", "review")}
    assert run["tokens"]["input"] == 100 * len(work.model.requests) and run["tokens"]["cost_usd"] > 0
    assert "user: You work unattended" not in review.conversation
    assert not work.client_processes()
    assert [(each["id"], each["outcome"]) for each in work.summary("--", title)["runs"]] == [(1, "ready")]


def test_a_run_that_its_landing_sends_back_leaves_its_agent_to_the_run_that_has_it_now(shop, clients):
    shop.cli("run", "start", "Set the total")
    (Path(shop.owner.workflow(id=1)["runs"][0]["worktree"]) / "src/cart.py").write_text("TOTAL = 1\n")
    for name, step, outcome in (("dev", "implementation", None), ("rev", "review", "approved")):
        agent = shop.agent(name)
        agent.workflow(action="complete", id=1, step=step, outcome=outcome, note="Done.")
        agent.agent_logoff()
        shop.cli("run", "advance", 1)
    shop.commit({"src/cart.py": "TOTAL = 5\n"})
    shop.cli("run", "start", "Add a tax")
    shop.owner.run_assign(id=2, agents={"dev": "dev"})

    def script(turn):
        yield turn.shell("sleep 600")

    work = Work(clients, script)
    with work.start("--run=1", "--land") as process:
        eventually(lambda: work.model.turns or process.poll() is not None)
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate()

    turns = [(turn.agent, turn.run, "conflict" in turn.prompt) for turn in work.model.turns]
    assert turns == [("dev-2", 1, True)], output
    assert process.returncode == 130 and "`teamgraph work --run 1` carries on." in output
    assert not work.client_processes()


def test_codex_waits_for_our_tools_when_they_are_slow_to_start(shop, clients):
    settings = tomlkit.parse((shop.root / ".codex/config.toml").read_text())
    server = settings["mcp_servers"]["teamgraph"]
    server.update(command="sh", args=["-c", 'sleep 4; exec "$@"', "sh", server["command"], *server["args"]])
    shop.write({".codex/config.toml": tomlkit.dumps(settings)})
    model = clients.model()
    command = HEADLESS["codex"].command(Invocation(clients.home, shop.root, [], sandboxed=True, session=None))

    options = {"cwd": shop.root, "env": clients.environment("codex", model), "capture_output": True}
    done = subprocess.run([*clients.offline.prefix, *command], input="Begin.", text=True, **options)

    assert done.returncode == 0, done.stdout + done.stderr
    assert "mcp__teamgraph" in model.requests[0]
