"""What holds inside bubblewrap, for scripts that no guard has read."""

import json
import socket
import sys
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.support.hooks import HOOK
from tests.support.team import FILES, team_project

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")


@pytest.fixture
def shop(deployment):
    return team_project(deployment)


def inside(project, agent, script, status=0, **options):
    return project.cli("team", "exec", agent, "--", "sh", "-c", script, status=status, **options)


def writable(project, agent, paths):
    """Those of the files that a script can write."""
    script = "; ".join(f"(echo changed >> '{path}') 2>/dev/null && echo '{path}'" for path in paths)
    return inside(project, agent, script, status=None).stdout.split()


def test_each_role_writes_its_own_paths_and_no_others(shop):
    everywhere = [*FILES, "src/new.py", "new.py", "handoff/rev/report.md", "teamgraph.toml", ".git/hooks/pre-commit"]

    assert writable(shop, "rev", everywhere) == ["handoff/rev/report.md"]
    assert writable(shop, "dev", everywhere) == ["src/cart.py", "tests/test_cart.py", "pyproject.toml", "src/new.py"]
    assert writable(shop, "doc", everywhere) == ["docs/guide.md", "README.md"]
    assert (shop.root / "src/cart.py").read_text() == "TOTAL = 0\nchanged\n"


def test_code_at_the_top_does_not_open_the_files_beside_it(deployment):
    flat = team_project(deployment, files={"main.go": "", "store/db.go": "", "README.md": ""})
    paths = ["main.go", "store/db.go", "store/new.go", "README.md", "teamgraph.toml", ".mcp.json"]

    assert writable(flat, "dev", paths) == ["main.go", "store/db.go", "store/new.go"]


def test_an_agent_sees_its_own_token_and_no_other_credential(shop):
    shop.cli("call", "whoami", TEAMGRAPH_AGENT="dev")
    home = shop.deployment.home
    assert {"login.json", "dev.json"} <= {file.name for file in home.rglob("*.json")}

    seen = inside(shop, "rev", f"grep -rl tg_ {home}; env | grep -c NEO4J; teamgraph call whoami", NEO4J_PASSWORD="x")

    file, passwords, caller = seen.stdout.split("\n", 2)
    assert (Path(file).name, passwords, json.loads(caller)["name"]) == ("rev.json", "0", "rev")
    assert "not logged in" in inside(shop, "rev", "TEAMGRAPH_AGENT=neo teamgraph call whoami", status=1).stderr


def test_an_agent_sends_nothing_to_a_port_that_the_local_stack_has_left(shop):
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        url = f"http://127.0.0.1:{stranger.getsockname()[1]}"
        (shop.deployment.home / "machine").mkdir(exist_ok=True)
        (shop.deployment.home / "machine" / f"{quote(url, safe='')}.lock").touch()

        refusal = inside(shop, "rev", f"TEAMGRAPH_URL={url} TEAMGRAPH_TOKEN=tg_x teamgraph call whoami", status=1)

        assert "the local stack is not listening" in refusal.stderr
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):
            stranger.accept()


def test_caches_are_writable_and_the_persons_home_is_left_alone(shop, tmp_path):
    (tmp_path / ".claude").mkdir()
    (tmp_path / ".claude/settings.json").write_text("{}")
    (tmp_path / ".bashrc").write_text("mine")
    script = "mkdir -p ~/.cache/pip ~/.claude && echo x > ~/.claude/settings.json && mktemp && cat ~/.bashrc"

    assert inside(shop, "val", f"{script} && ! echo x >> ~/.bashrc", HOME=str(tmp_path)).stdout.endswith("mine")
    assert sorted(path.name for path in tmp_path.rglob("*")) == [".bashrc", ".claude", "settings.json"]
    assert (tmp_path / ".claude/settings.json").read_text() == "{}"


def test_build_output_is_each_agents_own_and_pytest_runs_on_a_read_only_tree(deployment):
    crate = team_project(deployment, files={"Cargo.toml": "", "tests/test_it.py": "def test_it(): assert 1"})

    inside(crate, "val", f"echo built > target/out && {sys.executable} -m pytest -W error")

    assert list((crate.root / "target").iterdir()) == []


def test_a_link_in_the_place_of_a_granted_folder_is_not_mounted(shop):
    (shop.root / "handoff").mkdir()
    (shop.root / "handoff/rev").symlink_to("../src")

    assert writable(shop, "rev", ["handoff/rev/cart.py", "src/cart.py"]) == []


def test_only_the_orchestrator_has_commits_made(shop):
    shop.write({"src/cart.py": "TOTAL = 1\n", "docs/guide.md": "Later.\n"})
    shop.git("add", "docs")

    assert "Ask neo" in inside(shop, "dev", "teamgraph team commit -m Mine", status=1).stderr
    assert "Read-only" in inside(shop, "neo", "git commit -am Direct", status=128).stderr
    inside(shop, "neo", "cd src && teamgraph team commit -m 'Count $(id)' -m Why. cart.py")

    assert shop.git("show", "--name-only", "--format=%B").split() == ["Count", "$(id)", "Why.", "src/cart.py"]
    assert shop.git("status", "--short") == "M  docs/guide.md\n"


def test_git_hooks_run_inside_the_sandbox_and_a_refusal_leaves_the_index_alone(shop):
    hook = shop.root / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\ntouch docs/escaped\n! git diff --cached | grep TODO\n")
    hook.chmod(0o755)
    shop.write({"src/cart.py": "# TODO\n"})

    assert "+# TODO" in inside(shop, "neo", "teamgraph team commit -m Unfinished", status=1).stderr
    assert shop.git("status", "--short") == " M src/cart.py\n"


def test_a_file_outside_the_mounted_folders_is_put_under_the_same_rules(deployment):
    flat = team_project(deployment, files={"main.go": "", "README.md": ""})
    call = {"cwd": str(flat.root), "tool_name": "Write", "tool_input": {"file_path": "cart.go", "content": "x"}}

    advice = flat.cli("team", "exec", "dev", "--", *HOOK, "claude", "PreToolUse", input=json.dumps(call)).stdout
    script = "for file in cart.go README.md teamgraph.toml ../out; do echo x | teamgraph team put $file; done"
    refusals = inside(flat, "dev", f"{script}; teamgraph team put --delete main.go").stderr.splitlines()

    assert "teamgraph team put" in advice
    assert flat.git("status", "--short") == " D main.go\n?? cart.go\n"
    for refusal, reason in zip(refusals, ["Ask doc", "policy", "not a path inside"], strict=True):
        assert reason in refusal


@pytest.mark.parametrize(
    ("client", "event", "tool"), [("claude", "PreToolUse", "Write"), ("gemini", "BeforeTool", "replace")]
)
def test_a_client_that_replaces_files_is_sent_to_put_for_one_that_is_mounted_alone(shop, client, event, tool):
    call = {"cwd": str(shop.root), "tool_name": tool, "tool_input": {"file_path": "README.md"}}

    reply = shop.cli("team", "exec", "doc", "--", *HOOK, client, event, input=json.dumps(call)).stdout

    assert ("teamgraph team put" in reply) == (client == "gemini")


def test_borrowed_paths_are_written_through_put(shop):
    change = "echo fixed | teamgraph team put src/cart.py"

    inside(shop, "neo", f"! {change} && teamgraph team borrow dev --reason 'dev is away' && {change}")

    assert (shop.root / "src/cart.py").read_text() == "fixed\n"
