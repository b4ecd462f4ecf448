"""Where a repository's commands run, and what they can reach from there. No deployment is needed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from teamgraph_cli.runs.execution import Executor, executor
from teamgraph_cli.team import layers
from teamgraph_cli.team.folders import team_folder
from teamgraph_cli.team.isolation import choose_sandbox
from teamgraph_contracts.operations.workflow import Run
from teamgraph_core.errors import NotFound, Unavailable
from teamgraph_core.workspace.checkout import find_checkout
from tests.support.bubblewrap import without_overlays

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")

KEY = "sk-ant-api03-" + "a1B2c3D4" * 11
FILES = {
    ".gitignore": ".venv\n.coverage\nnode_modules\ndata\n",
    "src/cart.py": "TOTAL = 0\n",
    "scripts/hooks/pre-commit": "",
    ".claude/settings.json": "{}",
}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TEAMGRAPH_HOME", str(tmp_path / "home/state"))
    monkeypatch.delenv("CARGO_HOME", raising=False)
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def checkout(home):
    write(home / "shop", FILES)
    subprocess.run("git init -q && git add . && git commit -qm First", shell=True, cwd=home / "shop", check=True)
    return find_checkout(home / "shop")


@pytest.fixture
def run(checkout):
    worktree = checkout.root.parent / "shop.worktrees/run-7"
    checkout.git("worktree", "add", "-b", "run-7", str(worktree))
    return Run.model_construct(id=7, worktree=str(worktree), ports=(20070, 20079))


def execute(checkout, run, line, timeout_s=60):
    with executor(checkout, run) as commands:
        assert commands.sandboxed
        return commands.run(line, timeout_s)


def writable(checkout, run, paths):
    line = "; ".join(f"(echo changed >> '{path}') 2>/dev/null && echo '{path}'" for path in paths)
    return execute(checkout, run, f"{line}; true").tail.split()


def test_a_command_has_the_runs_ports_and_its_writes_to_the_worktree_last(checkout, run):
    line = "mkdir .venv && touch .coverage && git status -s && echo $TEAMGRAPH_RUN $PORT $TEAMGRAPH_PORT_LAST $PWD"

    assert execute(checkout, run, line).tail == f"7 20070 20079 {run.worktree}"
    assert Path(run.worktree, ".venv").is_dir() and Path(run.worktree, ".coverage").is_file()


@pytest.mark.parametrize("hooks", ["scripts/hooks", ".husky/_"])
def test_nothing_that_git_or_a_client_obeys_can_be_changed_from_a_worktree(checkout, run, hooks):
    checkout.git("config", "core.hooksPath", hooks)
    main = [checkout.root / name for name in ("src/cart.py", ".git/config", ".git/worktrees/run-7/commondir")]
    own = [".git", f"{hooks}/post-checkout", ".claude/settings.local.json"]

    assert writable(checkout, run, [*main, *own, "scripts/new.sh"]) == ["scripts/new.sh"]
    assert execute(checkout, run, f"mv .git moved || mv {Path(hooks).parent} moved").outcome == "failed"
    assert "--no-sandbox" in execute(checkout, run, "git config user.name Other").tail


def test_no_login_token_or_key_is_within_reach(checkout, run, home, monkeypatch):
    secrets = ["state/credentials/login.json", ".claude/.credentials.json", ".bashrc", ".cargo/credentials.toml"]
    write(home, dict.fromkeys([*secrets, ".config/gh/hosts.yml", ".local/share/keyrings/login"], KEY))
    write(home, {".npmrc": f"registry=https://r.example\n//r.example/:_authToken={KEY}\n", ".local/bin/tool": "mine"})
    checkout.git("remote", "add", "origin", f"https://me:{KEY}@git.example/shop")
    monkeypatch.setenv("PATH", f"{home}/.local/bin:{home}/.cargo/bin:{os.environ['PATH']}")
    for name in ("ANTHROPIC_API_KEY", "TEAMGRAPH_TOKEN", "GH_TOKEN", "ODDLY_NAMED"):
        monkeypatch.setenv(name, KEY)

    line = f"grep -rl {KEY[:20]} ~; env | grep -c {KEY[:20]}; cat ~/.npmrc ~/.local/bin/tool"

    assert execute(checkout, run, line).tail.split() == ["0", "registry=https://r.example", "mine"]


def test_package_caches_are_kept_and_are_not_the_persons(checkout, run, home):
    files = "~/.cache/x ~/.npm/x ~/go/pkg/x ~/.cargo/registry/x"

    assert execute(checkout, run, f"touch {files} ~/.profile").outcome == "passed"

    assert execute(checkout, None, f"cat {files} && ! test -e ~/.profile").outcome == "passed"
    assert not list(home.glob(".*"))


@pytest.mark.parametrize("has_overlays", [True, False])
def test_writes_to_the_persons_checkout_last_only_for_the_block(checkout, tmp_path, monkeypatch, has_overlays):
    if not has_overlays:
        monkeypatch.setenv("PATH", without_overlays(tmp_path))
    write(checkout.root, {".venv/tool": "real\n"})

    with executor(checkout) as commands:
        commands.run("echo changed | tee -a .venv/tool src/cart.py .coverage .git/config", 60)
        seen = commands.run("cat .venv/tool && git status --short --ignored", 60)

    assert seen.tail == "real\nchanged\n M src/cart.py\n!! .coverage\n!! .venv/"
    assert checkout.git("status", "--short", "--ignored") == "!! .venv/"
    assert (checkout.root / ".venv/tool").read_text() == "real\n"
    assert not list((team_folder(checkout) / "layers").iterdir())


def test_without_overlays_large_output_starts_empty_and_large_data_is_read_only(checkout, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", without_overlays(tmp_path))
    monkeypatch.setattr(layers, "MAX_COPY_BYTES", 3)
    write(checkout.root, {"node_modules/package": "large", "data/rows": "large"})

    line = "touch node_modules/new && ls node_modules && cat data/rows && ! touch data/new 2>/dev/null"
    result = execute(checkout, None, line)

    assert (result.outcome, result.tail) == ("passed", "new\nlarge")


def test_the_time_limit_and_a_missing_program_are_told_apart_from_a_failure(checkout, run):
    assert execute(checkout, run, "yes", timeout_s=0.2).outcome == "timed_out"
    assert execute(checkout, run, "./absent").outcome == "not_started"


def test_a_persons_choice_of_no_sandbox_holds_for_later_jobs_in_every_worktree(checkout, run):
    choose_sandbox(checkout, False)

    with executor(find_checkout(run.worktree), run) as commands:
        assert (commands.sandboxed, commands.run("echo $PORT", 60).tail) == (False, "20070")
        assert "--no-sandbox" in commands.why_plain
    choose_sandbox(checkout, True)
    assert execute(checkout, run, "true").outcome == "passed"


def test_without_bubblewrap_commands_run_plainly_and_say_why(checkout, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    with executor(checkout) as commands:
        assert (commands.sandboxed, commands.run("echo ran", 60).tail) == (False, "ran")
        assert "needs bubblewrap" in commands.why_plain


def test_a_worktree_that_is_gone_is_named(checkout, run):
    shutil.rmtree(run.worktree)

    with pytest.raises(NotFound, match="run-7 is gone"), executor(checkout, run):
        pass


def test_only_a_sandbox_that_cannot_start_is_an_error_and_no_result(tmp_path):
    broken = Executor(tmp_path, {}, ["bwrap", "--ro-bind", str(tmp_path / "gone"), "/", "--"])
    with pytest.raises(Unavailable, match=r"sandbox could not be started.*gone"):
        broken.run("true", 30)
    working = Executor(tmp_path, {}, ["bwrap", "--ro-bind", "/", "/", "--"])
    assert working.run("echo 'bwrap: my own'; false", 30).outcome == "failed"
