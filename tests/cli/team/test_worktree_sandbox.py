"""Agents in their sandboxes, with a run's worktree and with installed packages."""

import json
import sys

import pytest

from tests.support.bubblewrap import without_overlays
from tests.support.hooks import HOOK
from tests.support.team import FILES, team_project

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")

IGNORED = {".gitignore": ".venv\n.coverage\nnode_modules\n"}
POLICY = """
[commands]
setup = "mkdir -p .venv && echo real > .venv/tool"
test = "grep -x real .venv/tool"

[workflow]
worktrees = true
default = "short"
steps.short = [
    { name = "spec", roles = ["neo"], ask = "Write it." },
    { name = "code", roles = ["dev"], ask = "Build it.", runs = ["test"] },
    { name = "review", roles = ["rev"], ask = "Read it." },
]
"""
ADVANCE = f"{sys.executable} -c 'from teamgraph_cli.team import rpc; print(rpc.call(\"advance\", run=1, wait_s=45))'"


def inside(project, agent, script, status=0, **options):
    return project.cli("team", "exec", agent, "--", "sh", "-c", script, status=status, **options)


def write_call(path):
    return json.dumps({"cwd": ".", "tool_name": "Write", "tool_input": {"file_path": str(path), "content": "x"}})


def test_agents_work_on_a_run_in_its_worktree_and_nowhere_else(deployment):
    shop = team_project(deployment, POLICY, FILES | IGNORED)
    neo, dev = shop.agent("neo"), shop.agent("dev")
    neo.team_status(), dev.team_status()
    neo.workflow(action="start", title="Discounts")
    worktree = shop.root.with_name(f"{shop.root.name}.worktrees") / "run-1"

    # The orchestrator's sandbox is older than the worktree.
    puts = [f"echo spec | teamgraph team put {root}/handoff/neo/spec.md" for root in (shop.root, worktree)]
    spec = inside(shop, "neo", "; ".join([ADVANCE, *puts, "teamgraph run complete 1 spec"]))

    assert "'done': True" in spec.stdout and f"You work on run 1 in {worktree}" in spec.stderr
    assert (worktree / "handoff/neo/spec.md").read_text() == "spec\n"

    guard = ("team", "exec", "dev", "--", *HOOK, "claude", "PreToolUse")
    assert "End your turn" in shop.cli(*guard, input=write_call(worktree / "src/new.py")).stdout

    files = ["src/cart.py", ".venv/tool", "README.md", ".git", shop.root / "src/cart.py"]
    writes = "; ".join(f"(echo fake > {file}) 2>/dev/null && echo {file}" for file in files)
    script = f"echo $TEAMGRAPH_RUN; {writes}; teamgraph team commit -m Mine; teamgraph run complete 1 code >&2"
    code = inside(shop, "dev", script, cwd=worktree)

    assert code.stdout.split() == ["1", "src/cart.py", ".venv/tool"] and "Teamgraph makes the commit" in code.stderr
    (run,) = shop.owner.workflow(id=1)["runs"]
    assert (run["step"], run["changed"], run["worktree"]) == ("review", ["src/cart.py"], str(worktree))
    assert shop.git("status", "--short") == ""


@pytest.mark.parametrize("has_overlays", [True, False])
def test_an_agent_installs_packages_without_changing_the_persons(deployment, tmp_path, has_overlays):
    flat = team_project(deployment, files={"main.py": "", "package.json": "{}", **IGNORED})
    flat.write({".venv/tool": "real\n"})
    settings = {} if has_overlays else {"PATH": without_overlays(tmp_path)}
    script = "echo mine >> .venv/tool && mkdir node_modules/new && touch $COVERAGE_FILE && cat .venv/tool"

    assert inside(flat, "dev" if has_overlays else "val", script, **settings).stdout == "real\nmine\n"

    assert (flat.root / ".venv/tool").read_text() == "real\n"
    assert not (flat.root / "node_modules/new").exists()


def test_a_write_that_the_sandbox_refuses_names_the_fix(deployment):
    shop = team_project(deployment, files=FILES | IGNORED)
    failure = {"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "tool_input": {"command": "make"}}
    failure |= {"session_id": "s", "error": "EROFS: read-only file system, open 'junit.xml'"}
    hooks = [("PreToolUse", write_call(shop.root / ".coverage")), ("PostToolUseFailure", json.dumps(failure))]

    for event, payload in hooks:
        reply = shop.cli(
            "team", "exec", "val", "--", *HOOK, "claude", event, input=payload, TEAMGRAPH_HOOK_DEADLINE_S="15"
        )
        assert "your role's `scratch`" in reply.stdout
    assert "`scratch`" in inside(shop, "val", "touch junit.xml", status=1).stderr
