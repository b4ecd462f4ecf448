"""The gate on work that is not committed: what is staged, and the working tree."""

import json
import shlex
import subprocess
import sys

import pytest

from teamgraph_core.workspace.git import GitFailed, run_git
from tests.support.repositories import MIGRATIONS, NO_PRINT, Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop", {"teamgraph.toml": NO_PRINT + MIGRATIONS, "src/a.py": "a = 1\n"})


def conflict(repo, *arguments):
    with pytest.raises(GitFailed):
        repo.git(*arguments)


@pytest.mark.parametrize(
    ("variable", "path"),
    [
        ("GIT_DIR", ".git"),
        ("GIT_COMMON_DIR", ".git"),
        ("GIT_OBJECT_DIRECTORY", ".git/objects"),
        ("GIT_INDEX_FILE", ".git/index"),
        ("GIT_WORK_TREE", ""),
    ],
)
def test_a_submodule_is_not_read_through_its_parents_variables(repo, variable, path):
    sub = Repo(repo.root / "sub", {"sub.txt": "sub"})

    done = sub.cli("gate", "--offline", "--staged", **{variable: str(repo.root / path)})

    assert "Passed: 0 paths staged." in done.stdout


def test_the_temporary_index_of_a_commit_is_read(repo):
    repo.write({"src/new.py": "print(1)\n"})
    index = {"GIT_INDEX_FILE": str(repo.root / ".git/next-index.lock")}
    run_git(repo.root, "read-tree", "HEAD", variables=index)
    run_git(repo.root, "add", "src/new.py", variables=index)

    assert (repo.places("--staged", **index), repo.places("--staged")) == (["src/new.py:1"], [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(repo, encoding, line_end):
    def saved(*lines):
        return {"src/b.py": "".join(line + line_end for line in lines).encode(encoding)}

    repo.commit(saved("print('old')", "# café"))
    repo.write(saved("print('old')", "# café", "print('new')") | {"src/logo.png": b"\x89PNG\0\0\nprint(1)\n"})

    assert repo.places("--uncommitted") == ["src/b.py:3"]


def test_the_working_tree_is_checked_without_a_write_to_the_git_folder(repo):
    repo.commit(
        {".gitignore": "src/ignored.py\n", "src/folder": "a file\n", "src/file/inner.py": "", "src/gone.py": ""}
    )
    repo.write({"src/staged.py": "print(1)\n", "src/undone.py": "print(2)\n"})
    repo.git("add", "src")
    repo.write({"src/folder": None, "src/file/inner.py": None, "src/gone.py": None})
    (repo.root / "src/file").rmdir()
    repo.write(
        {
            "src/a.py": "a = 1\nprint(3)\n",
            "src/undone.py": "pass\n",
            "src/new dir/größe.py": "print(4)\n",
            "src/ignored.py": "print(5)\n",
            "src/folder/inner.py": "print(6)\n",
            "src/file": "print(7)\n",
            "src/nested/own.py": "print(8)\n",
        }
    )
    Repo(repo.root / "src/nested").git("init", "-q")

    def git_folder():
        return {file: file.read_bytes() for file in (repo.root / ".git").rglob("*") if file.is_file()}

    before = git_folder()
    assert repo.places("--uncommitted") == [
        "src/a.py:2",
        "src/file:1",
        "src/folder/inner.py:1",
        "src/new dir/größe.py:1",
        "src/staged.py:1",
    ]
    assert repo.places("--staged") == ["src/staged.py:1", "src/undone.py:1"]
    assert git_folder() == before


def test_a_linked_worktree_has_its_own_draft(repo, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    linked = Repo(tmp_path / "linked")
    linked.write({"src/b.py": "print(1)\n"})

    assert (linked.places("--uncommitted"), repo.places("--uncommitted")) == (["src/b.py:1"], [])


@pytest.mark.parametrize("flag", ["--staged", "--uncommitted"])
def test_a_repository_without_a_commit_has_no_rules_yet(tmp_path, flag):
    empty = Repo(tmp_path)
    empty.git("init", "-q")
    empty.write({"teamgraph.toml": NO_PRINT})

    assert "HEAD has no `[rules]`" in empty.cli("gate", "--offline", flag).stdout


def test_a_file_that_moves_under_a_rule_is_new_and_one_that_moves_within_it_is_not(repo):
    repo.commit({"scripts/tool.py": "import os\nprint(os.name)\n", "src/old.py": "print('an old line')\n"})
    repo.git("mv", "scripts/tool.py", "src/")
    repo.git("mv", "src/old.py", "src/renamed.py")

    assert repo.places("--staged") == ["src/tool.py:2"]


@pytest.fixture
def diverged(repo):
    """Each side has its own breaches, and they conflict in two files. HEAD is on `work`."""
    repo.commit({"app/models.py": "base\n", "scripts/tool.py": "print('a tool')\n"})
    repo.git("branch", "work")
    repo.git("mv", "scripts/tool.py", "src/")
    repo.commit({"src/a.py": "print('theirs')\n", "src/theirs.py": "print(1)\n", "app/models.py": "theirs\n"})
    repo.git("switch", "-q", "work")
    repo.commit({"src/a.py": "print('ours')\n", "src/ours.py": "print(2)\n", "app/models.py": "ours\n"})
    return repo


@pytest.mark.parametrize("operation", ["merge", "cherry-pick", "rebase"])
def test_resolving_a_conflict_is_blamed_only_for_what_neither_side_had(diverged, operation):
    conflict(diverged, operation, "main")
    assert "merge conflicts" in diverged.cli("gate", "--offline", "--staged", status=2).stderr
    assert [place for place in diverged.places("--uncommitted") if place.startswith("src")] == []

    diverged.write({"src/a.py": "print('ours')\nif a:\n    print('theirs')\n", "app/models.py": "ours\ntheirs\n"})
    diverged.git("add", "-A")
    assert diverged.places("--staged") == []

    diverged.write({"src/a.py": "print('ours')\nprint('theirs')\nprint('new')\n", "app/models.py": "neither\n"})
    diverged.git("add", "-A")
    assert diverged.places("--staged") == diverged.places("--uncommitted") == ["app/models.py:1", "src/a.py:3"]


def test_the_hook_of_a_merge_without_conflicts_lets_it_through(repo):
    repo.git("branch", "work")
    repo.commit({"src/theirs.py": "print(1)\n"})
    repo.git("switch", "-q", "work")
    repo.commit({"src/ours.py": "pass\n"})
    command = shlex.join([sys.executable, "-m", "teamgraph_cli", "gate", "--offline", "--staged"])
    repo.write({".git/hooks/pre-merge-commit": f"#!/bin/sh\nexec {command}\n"})
    (repo.root / ".git/hooks/pre-merge-commit").chmod(0o755)

    done = subprocess.run(["git", "merge", "--no-edit", "main"], cwd=repo.root, capture_output=True, text=True)

    assert (done.returncode, done.stderr[:22]) == (0, "Passed: 0 paths staged")


def test_a_revert_is_not_blamed_for_what_it_restores(repo):
    repo.commit({"src/a.py": "print(1)\n"})
    repo.commit({"src/a.py": "pass\n"})
    repo.git("revert", "--no-commit", "HEAD")
    assert repo.places("--staged") == []

    repo.git("revert", "--quit")
    assert repo.places("--staged") == ["src/a.py:1"]


def test_a_draft_is_asked_for_no_trailer_and_is_held_to_the_rules_of_head(repo):
    repo.commit({"teamgraph.toml": NO_PRINT + '[rules.taste]\ntitle = "Be tasteful"\nlevel = "ci-gate"\n'})
    repo.write({"teamgraph.toml": "", "src/a.py": "print(1)\n"})

    verdict = json.loads(repo.cli("gate", "--offline", "--uncommitted", "--json", status=1).stdout)

    assert [(each["kind"], each["path"]) for each in verdict["findings"]] == [("forbidden", "src/a.py")]


@pytest.mark.parametrize("flags", [["--staged", "--uncommitted"], ["--uncommitted", "--base", "main"]])
def test_flags_that_name_two_changes_are_refused(repo, flags):
    assert flags[0] in repo.cli("gate", "--offline", *flags, status=2).stderr
