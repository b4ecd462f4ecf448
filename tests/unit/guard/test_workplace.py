"""An agent that works on a run keeps to that run's worktree."""

import pytest

from teamgraph_core.workspace.run_worktrees import RunMarker, write_marker
from teamgraph_hook.guard.sandbox import is_refused_write
from teamgraph_hook.guard.workplace import assigned_trees
from teamgraph_hook.guard.worktrees import Worktrees
from tests.unit.guard.offline import Guard, git, write

POLICY = '[roles.dev.paths]\ncreate = ["src"]\nmodify = ["src"]\n'


@pytest.fixture
def guard(tmp_path, monkeypatch):
    write(root := tmp_path / "shop", {"teamgraph.toml": POLICY, "src/cart.py": ""})
    for arguments in (["init"], ["add", "."], ["commit", "-m", "First"]):
        git(root, *arguments)
    for run in (1, 2):
        git(root, "worktree", "add", f"../run-{run}")
        write_marker(tmp_path / f"run-{run}", RunMarker(run, f"key-{run}", {}))
    return Guard(root, monkeypatch, tmp_path / "home")


def test_a_session_in_a_runs_worktree_changes_no_other_tree_even_without_the_server(guard, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(here := tmp_path / "run-1"))

    assert guard.write("dev", "src/new.py", cwd=here) == ""
    assert guard.shell("dev", "cat ../shop/src/cart.py > ../notes.txt", cwd=here) == ""
    for other in ("shop", "run-2"):
        assert f"You work on run 1 in {here}" in guard.write("dev", f"../{other}/src/new.py", cwd=here)
        assert f"You work on run 1 in {here}" in guard.shell("dev", f"cd ../{other} && touch src/new.py", cwd=here)


def test_an_agent_is_bound_only_while_every_run_that_asks_it_has_a_worktree(guard, tmp_path):
    worktrees, second = Worktrees(str(guard.root)), {"id": 2, "worktree": str(tmp_path / "run-2")}

    assert assigned_trees(worktrees, lambda: [second]) == {second["worktree"]: 2}
    assert assigned_trees(worktrees, lambda: [second, {"id": 3}]) == {}
    assert assigned_trees(worktrees, list) == {}


@pytest.mark.parametrize("cwd", ["shop", "run-1"])
def test_no_agent_changes_the_marker_that_says_which_files_are_no_change(guard, tmp_path, cwd):
    record = guard.root / ".git/worktrees/run-1"

    assert "record of a run's worktree" in guard.write("unlisted", f"{record}/teamgraph-run.json", tmp_path / cwd)
    assert "record of a run's worktree" in guard.shell("unlisted", f"rm -r {record}", tmp_path / cwd)
    assert guard.shell("unlisted", f"rm {record}/index.lock", tmp_path / cwd) == ""


@pytest.mark.parametrize(
    ("output", "is_refused"),
    [
        ("touch: cannot touch 'junit.xml': Read-only file system", True),
        ("Couldn't use data file '/shop/.coverage': unable to open database file", True),
        ("sqlite3.OperationalError: attempt to write a readonly database", True),
        ("AssertionError: the field is read-only", False),
    ],
)
def test_a_write_that_the_sandbox_refused_is_told_from_other_failures(output, is_refused):
    assert is_refused_write(output) == is_refused
