"""At a stop, the real hook program tells an agent what its uncommitted work breaks."""

import json
import shlex
import sys

import pytest

from teamgraph_cli.team.starter import team_policy
from tests.support.hooks import HOOK, HookSession, checked_rules

COMMANDS = """
[commands]
lint = "test ! -e src/untidy.py"

[rules.lint]
title = "The linter passes"
paths = ["src"]
checks = [{ kind = "run", command = "lint" }]
"""


@pytest.fixture
def shop(deployment):
    project = deployment.project(files={"src/cart.py": "TOTAL = 0\n"})
    with checked_rules(project, COMMANDS):
        yield project


def run_script(session, files):
    session.place.write(files)
    session.used("Bash", command="python generate.py")


def test_an_agent_is_told_once_of_its_own_work_together_with_its_mail(shop):
    shop.write({"src/cart.py": "print('the person')\n", "src/draft.py": "print('the person too')\n"})
    session = HookSession(shop)
    session.fire("SessionStart")
    session.prompt("Generate the cart.")
    run_script(session, {"src/cart.py": "print('the person')\nprint(1)\n", "src/untidy.py": ""})
    shop.agent("rev").message_send(to="dev", text="Is the build green?")

    reason = session.fire("Stop")["reason"]

    assert "Is the build green?" in reason and "[gate, src/cart.py:2]" in reason and "The linter passes" in reason
    assert "draft.py" not in reason

    run_script(session, {"src/late.py": "print(2)\n"})
    assert session.fire("Stop", stop_hook_active=True) == {}
    session.prompt("Go on.")
    reason = session.fire("Stop")["reason"]
    assert "[gate, src/late.py:1]" in reason and "cart.py" not in reason and "linter" not in reason


def test_cursor_is_told_of_work_in_a_worktree(shop):
    shop.git("worktree", "add", "trees/fix")
    session = HookSession(shop, client="cursor")
    session.fire("beforeSubmitPrompt", prompt="Fix it.")
    session.fire("preToolUse", tool_name="Shell", tool_input={"command": "cd trees/fix && make"})
    shop.write({"trees/fix/src/cart.py": "print(1)\n"})

    assert "trees/fix/src/cart.py:1" in session.fire("stop", status="completed")["followup_message"]


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")
def test_a_sandboxed_agent_is_told_of_its_scripts_work(deployment):
    team = deployment.project(files={"src/cart.py": "TOTAL = 0\n"})
    payload = json.dumps({"session_id": "one", "tool_name": "Bash", "tool_input": {"command": "make"}})
    fire = f"echo {shlex.quote(payload)} | {shlex.join(HOOK)} claude"
    script = f"{fire} PreToolUse; echo 'print(1)' >> src/cart.py; {fire} Stop"

    with checked_rules(team, team_policy(team.root)):
        done = team.cli("team", "exec", "dev", "--", "sh", "-c", script, TEAMGRAPH_HOOK_DEADLINE_S="15")

    assert "[gate, src/cart.py:2]" in json.loads(done.stdout)["reason"]
