"""What the gate reads from git."""

import pytest

from teamgraph_cli.gate import change
from teamgraph_cli.gate.repository import Repository
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_core.workspace.git import run_git


def repository(folder):
    folder.mkdir(exist_ok=True)
    run_git(folder, "init", "-q")
    (folder / f"{folder.name}.txt").write_text(folder.name)
    run_git(folder, "add", ".")
    run_git(folder, "commit", "-qm", "Start")
    return folder


def staged(folder):
    return change.staged(Repository(find_checkout(folder)))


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
def test_a_submodule_is_not_read_through_its_parents_variables(tmp_path, monkeypatch, variable, path):
    sub = repository(repository(tmp_path) / "sub")
    monkeypatch.setenv(variable, str(tmp_path / path))

    assert staged(sub).files == []


def test_the_temporary_index_of_a_commit_is_read(tmp_path, monkeypatch):
    (repository(tmp_path) / "new.txt").write_text("new")
    index = {"GIT_INDEX_FILE": str(tmp_path / ".git/next-index.lock")}
    run_git(tmp_path, "read-tree", "HEAD", variables=index)
    run_git(tmp_path, "add", "new.txt", variables=index)
    monkeypatch.setenv(*index.popitem())

    assert staged(tmp_path).files == ["new.txt"]


def test_text_that_git_calls_binary_is_sent_whole_unless_it_is_too_large(tmp_path, monkeypatch):
    monkeypatch.setattr(change, "MAX_DIFF_CHARS", 1000)
    (repository(tmp_path) / "wide.py").write_bytes("print(1)\r\n".encode("utf-16"))
    (tmp_path / "large.py").write_bytes(("x = 1\n" * 500).encode("utf-16"))
    (tmp_path / "logo.png").write_bytes(b"\x89PNG\0\0\nprint(1)\n")
    run_git(tmp_path, "add", ".")

    request = staged(tmp_path)

    assert [(edit.path, edit.new_text) for edit in request.edits] == [("wide.py", "print(1)\n")]
    assert (request.files, request.unread, request.draft) == (["large.py", "logo.png", "wide.py"], ["large.py"], True)
