import subprocess

import pytest

from teamgraph_core.workspace import fingerprints as content


def git(folder, *arguments):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


@pytest.fixture
def nested(tmp_path):
    for folder in (tmp_path, tmp_path / "sub"):
        git(tmp_path, "init", "-q", str(folder))
        (folder / f"{folder.name}.txt").write_text(folder.name)
        git(folder, "add", f"{folder.name}.txt")
        git(folder, "commit", "-qm", "Start")
    return tmp_path, tmp_path / "sub"


@pytest.mark.parametrize(
    ("variable", "place"),
    [
        ("GIT_DIR", ".git"),
        ("GIT_COMMON_DIR", ".git"),
        ("GIT_OBJECT_DIRECTORY", ".git/objects"),
        ("GIT_INDEX_FILE", ".git/index"),
        ("GIT_WORK_TREE", ""),
    ],
)
def test_a_submodule_is_not_read_through_its_parents_variables(nested, monkeypatch, variable, place):
    parent, sub = nested
    commit = git(sub, "rev-parse", "HEAD")
    monkeypatch.setenv(variable, str(parent / place))

    assert content.fingerprints(parent, ["sub"]) == {"sub": f"160000 {commit}"}
    assert content.working_changes(sub, commit) == content.staged_changes(sub, commit) == {}


def test_the_temporary_index_of_a_commit_is_still_read(nested, monkeypatch):
    parent, _ = nested
    (parent / "new.txt").write_text("new")
    monkeypatch.setenv("GIT_INDEX_FILE", str(parent / ".git/next-index.lock"))
    git(parent, "read-tree", "HEAD")
    git(parent, "add", "new.txt")

    assert list(content.staged_changes(parent, "HEAD")) == ["new.txt"]
