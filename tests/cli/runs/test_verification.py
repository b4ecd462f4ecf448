"""Evidence as agents and people meet it: through the real bridge and the command, on a real stack."""

import asyncio
import json
import shlex
import sys

import pytest

from teamgraph_contracts.catalog import public_operations
from teamgraph_contracts.operations import shipping
from teamgraph_core.errors import Forbidden
from tests.cli.bridge.test_bridge import bridge
from tests.support.teamwork import TEAM, take_texts
from tests.support.waiting import eventually

PYTHON = shlex.quote(sys.executable)
FILES = {
    "tax.py": "RATE = 1\n",
    "test_tax.py": "import tax\n\ndef test_rate():\n    assert tax.RATE\n\ndef test_zero():\n    pass\n",
}
IMPORTS = f"{PYTHON} -c 'import test_tax'"


def started(deployment, test=IMPORTS, more="", files=FILES, **commands):
    """Return a project whose run 1 waits for dev's implementation."""
    lines = "".join(f"{name} = {json.dumps(line)}\n" for name, line in {"test": test, **commands}.items())
    project = deployment.project(policy=f"{TEAM}[commands]\n{lines}{more}", files=files)
    project.agent("neo").workflow(action="start", title="Raise the tax", workflow="small")
    return project


def shown(project):
    return project.owner.workflow(id=1)["runs"][0]


def complete(project, *options, status=0):
    return project.cli("run", "complete", 1, "implementation", *options, status=status).stdout


def test_an_agent_that_says_142_passed_gets_the_syntax_error_and_the_run_does_not_move(deployment):
    project = started(deployment, more="[workflow]\nworktrees = true\n")
    rev = project.agent("rev")
    claim = {"action": "complete", "id": 1, "step": "implementation", "note": "142 passed"}

    async def session():
        async with bridge(project, TEAMGRAPH_AGENT="dev") as dev:
            project.cli("run", "advance", 1)
            worktree = project.root / shown(project)["worktree"]
            (worktree / "tax.py").write_text("RATE = (2\n")
            # The lines come from the applied policy, whatever the worktree's file says.
            policy = (worktree / "teamgraph.toml").read_text()
            (worktree / "teamgraph.toml").write_text(policy.replace("import test_tax", "pass"))
            lie = await dev.call_tool("workflow", claim)
            assert lie.is_error
            assert "Run 1 is back at implementation" in lie.content[0].text
            assert "SyntaxError" in lie.content[0].text
            assert (shown(project)["step"], take_texts(rev)) == ("implementation", "")

            (worktree / "teamgraph.toml").write_text(policy)
            (worktree / "tax.py").write_text("RATE = 2\n")
            (worktree / "test_tax.py").write_text(FILES["test_tax.py"].partition("def test_zero")[0])
            return await dev.call_tool("workflow", claim)

    mended = asyncio.run(session())
    assert json.loads(mended.content[0].text) == mended.structured_content
    assert mended.structured_content["runs"][0]["step"] == "review"
    assert "Deletes tests from test_tax.py: test_zero." in take_texts(rev)
    results = [(each["command"], each["outcome"], each["exit_code"]) for each in shown(project)["evidence"]]
    assert results == [("test", "failed", 1), ("test", "passed", 0), ("teamgraph gate", "passed", 0)]
    assert (project.root / "tax.py").read_text() == FILES["tax.py"]


def test_nothing_that_an_agents_token_may_call_supplies_evidence(deployment, tmp_path):
    project = started(deployment, test="false")
    dev = project.agent("dev")
    project.write({"tax.py": "RATE = 2\n"})
    dev.workflow(action="complete", id=1, step="implementation")
    taking_evidence = [
        operation
        for operation in public_operations().values()
        if "Evidence" in operation.request.model_json_schema().get("$defs", {})
    ]
    assert shipping.RUN_VERIFIED in taking_evidence
    for operation in taking_evidence:
        assert not operation.is_tool
        with pytest.raises(Forbidden):
            dev.client.call(operation.name, {"id": 1})

    alone = {"TEAMGRAPH_TOKEN": dev.token, "TEAMGRAPH_HOME": str(tmp_path / "home")}
    assert "A person must log in" in project.cli("run", "advance", 1, status=1, **alone).stdout
    refused = project.cli("run", "advance", 1, "--no-sandbox", status=1, TEAMGRAPH_AGENT="dev")
    assert "Only a person" in refused.stderr
    assert (shown(project)["job"], shown(project).get("evidence")) == ("verify", None)


def test_the_gate_reuses_a_commands_result_and_takes_a_reason_from_the_note(deployment, tmp_path):
    rules = """
        [rules.tested]
        title = "The tests pass"
        level = "ci-gate"
        checks = [{ kind = "run", command = "test" }]
        [rules.no-print]
        title = "Log instead of printing"
        level = "ci-gate"
        forbid = ['print\\(']
        [rules.rates]
        title = "Rates follow the law"
        level = "ci-gate"
        paths = ["tax.py"]
    """
    count = tmp_path / "count"
    project = started(deployment, test=f"echo ran >> {shlex.quote(str(count))}", more=rules)
    project.write({"tax.py": "RATE = 2\n", "handoff/dev/notes.py": "print(1)\n"})
    blocked = complete(project, "--no-sandbox", status=1)
    assert "Rates follow the law" in blocked
    assert "goes into the note" in blocked
    assert "Log instead of printing" not in blocked
    assert "is at review" in complete(project, "--no-sandbox", "--note", "Done. Addresses: rates as the 2026 act says")
    assert count.read_text() == "ran\n"
    assert "standing in for dev" in project.cli("run", "show", 1).stdout


@pytest.mark.parametrize(
    ("line", "options", "path"),
    [("date > report.xml", ["--no-sandbox"], "report.xml"), ("echo 'RATE = 3' > tax.py", [], "tax.py")],
)
def test_a_command_that_changes_the_content_gives_no_evidence_for_it(deployment, line, options, path):
    project = started(deployment, test=line)
    project.write({"tax.py": "RATE = 2\n"})
    assert f"files changed while the command ran: {path}. " in complete(project, *options, status=1)
    assert [each["outcome"] for each in shown(project)["evidence"]] == ["failed"]


def test_set_up_runs_first_for_a_change_to_the_dependencies(deployment):
    project = started(deployment, setup="echo no such package; false")
    project.write({"requirements.txt": "leftpad\n"})
    arguments = json.dumps({"action": "complete", "id": 1, "step": "implementation"})
    assert "no such package" in project.cli("call", "workflow", arguments, status=1, TEAMGRAPH_AGENT="dev").stderr
    assert shown(project)["waiting_for"] == ["dev"]


def test_a_job_that_a_crash_cut_off_is_named_and_taken_up_by_the_next_call(deployment):
    project = started(deployment, test='[ -z "$CRASH" ] || kill -9 $PPID')
    project.write({"tax.py": "RATE = 2\n"})
    assert project.cli("run", "complete", 1, "implementation", "--no-sandbox", status=None, CRASH="1").returncode
    assert "`teamgraph run advance 1` does" in project.cli("run", "show", 1).stdout

    async def look():
        async with bridge(project, TEAMGRAPH_AGENT="dev") as dev:
            await dev.call_tool("workflow", {"id": 1})

    asyncio.run(look())
    eventually(lambda: shown(project)["step"] == "review")
