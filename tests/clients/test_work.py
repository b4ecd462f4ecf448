"""`teamgraph work` with the real clients in their sandboxes, against a scripted model."""

import signal

import pytest
import tomlkit

from teamgraph_cli.team.starter import team_policy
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
    with work.start("--", title) as killed:
        eventually(lambda: "sleep" in [process.name() for process in work.client_processes()])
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
    assert review.client == "codex" and "The role rev may not modify src/cart.py" in review.conversation
    assert {(each["agent"], each["step"]) for each in run["usage"]} == {("dev", "implementation"), ("rev", "review")}
    assert run["tokens"]["input"] == 100 * len(work.model.requests) and run["tokens"]["cost_usd"] > 0
    assert "user: You work unattended" not in review.conversation
    assert not work.client_processes()
    assert [(each["id"], each["outcome"]) for each in work.summary("--", title)["runs"]] == [(1, "ready")]
