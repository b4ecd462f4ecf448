"""What the hook finds out about files and worktrees, with git and no server."""

import subprocess
import time

import pytest

from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_hook import working_tree
from teamgraph_hook.freshness import split_outdated, without_stale_label
from teamgraph_hook.shell_reads import viewed_paths
from teamgraph_hook.worktrees import by_worktree


class Repository:
    def __init__(self, root):
        self.root = root
        root.mkdir()
        self.git("init", "-qb", "main")
        self.checkout = find_checkout(root)

    def git(self, *arguments):
        return subprocess.run(["git", *arguments], cwd=self.root, check=True, capture_output=True, text=True).stdout

    def write(self, files):
        """None deletes a file."""
        for path, text in files.items():
            file = self.root / path
            file.parent.mkdir(exist_ok=True)
            if text is None:
                file.unlink()
            else:
                file.write_bytes(text.encode())

    def commit(self, files):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-qm", "Change files", "--allow-empty")

    def blob(self, path):
        return self.git("rev-parse", f"HEAD:{path}").strip()


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "shop")


def test_paths_belong_to_the_innermost_worktree_of_the_project(repository, tmp_path):
    repository.commit({})
    repository.git("worktree", "add", "-q", ".claude/worktrees/inner")
    inner, main = (repository.root / ".claude/worktrees/inner").resolve(), repository.checkout
    repository.git("init", "-q", str(inner / "vendor"))
    repository.git("init", "-q", str(tmp_path / "other"))
    paths = [repository.root / "a.py", inner / "new/b.py", inner / "vendor/c.py", tmp_path / "other/d.py"]
    expected = {main: ["a.py"], find_checkout(inner): ["new/b.py", "vendor/c.py"]}
    assert by_worktree(map(str, paths), main) == by_worktree(map(str, paths), find_checkout(inner)) == expected


@pytest.mark.parametrize("cwd", [".", "src"])
def test_a_viewed_file_is_found_after_cd_whether_or_not_the_client_followed_it(tmp_path, cwd):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/tax.py").touch()
    assert viewed_paths("cd src && cat tax.py nothing.py", str(tmp_path / cwd)) == [str(tmp_path / "src/tax.py")]


def test_snapshots_tell_each_kind_of_change(repository):
    repository.commit({"a b.py": "1", "c.py": "1", ".gitignore": "*.log"})
    checkout = repository.checkout
    before = working_tree.snapshot(checkout)
    for files in ({"a b.py": "2"}, {"a b.py": "33"}, {"a b.py": "1"}, {"c.py": None, "new/é.py": "1"}):
        repository.write(files | {"ignored.log": str(files)})
        assert working_tree.changed_between(before, before := working_tree.snapshot(checkout)) == sorted(files)
    assert working_tree.changed_between(before, working_tree.snapshot(checkout)) == []
    repository.commit({})
    assert working_tree.changed_between(before, working_tree.snapshot(checkout)) is None


def test_a_write_and_a_removal_show_without_git(repository):
    repository.commit({"src/a.py": "1", "src/b.py": "1"})
    indexed = working_tree.snapshot(repository.checkout)["time"]
    repository.write({"src/a.py": "2", "src/b.py": None})
    for path in ("src/a.py", "src/b.py"):
        assert working_tree.modified_since(repository.checkout, path, indexed)
        assert not working_tree.modified_since(repository.checkout, path, time.time() + 1)


def test_a_file_is_held_when_git_converts_its_line_ends(repository):
    repository.commit({".gitattributes": "*.py text eol=crlf", "a.py": "one\r\ntwo\r\n"})
    checkout, blob = repository.checkout, repository.blob("a.py")
    assert working_tree.holds(checkout, "a.py", blob)
    repository.write({"a.py": "two\r\n"})
    assert not working_tree.holds(checkout, "a.py", blob) and not working_tree.holds(checkout, "b.py", None)


def test_an_entry_is_withheld_if_a_file_of_it_changed_or_is_gone(repository):
    repository.commit({"same.py": "1", "changed.py": "2"})
    same, changed = ({"path": path, "blob": repository.blob(path)} for path in ("same.py", "changed.py"))
    repository.write({"changed.py": "3"})
    entries = [{"files": files} for files in ([], [same], [changed], [{"path": "changed.py"}, {"path": "gone.py"}])]
    assert split_outdated(repository.checkout, entries) == (entries[:2], [changed, {"path": "gone.py"}])


@pytest.mark.parametrize(("changed", "is_kept"), [([], True), (["b.py"], True), (["a.py"], False), (None, False)])
def test_a_change_label_goes_if_its_file_may_have_changed_again(changed, is_kept):
    entry = {"text": "- [note 1, a.py is gone]\n  Text", "change": {"text": "a.py is gone", "paths": ["a.py"]}}
    assert without_stale_label(entry, changed)["text"] == (entry["text"] if is_kept else "- [note 1]\n  Text")
