"""The base moves, and whatever the person has not committed stays as it is."""

import os
import queue
from concurrent.futures import ThreadPoolExecutor

import pytest

from teamgraph_cli.runs.fast_forward import fast_forward, roll_back, unfiltered_paths
from teamgraph_cli.runs.landing_queue import landing_turn
from teamgraph_cli.runs.stale_locks import remove_stale_locks
from teamgraph_core.errors import Conflict
from teamgraph_core.local.state_files import write_state
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_core.workspace.git import GitFailed, git_process
from tests.support.repositories import Repo

START = {".gitignore": "*.env\n", "edit.txt": "old\n", "gone.txt": "gone\n", "mine.txt": "mine\n", "swap": "file\n"}
CHANGE = {"edit.txt": "new text\n", "gone.txt": None, "src/new.txt": "new\n", "swap": None, "swap/in.txt": "in\n"}


class Shop(Repo):
    """A repository on main, with a commit that main may be moved to."""

    def __init__(self, folder, change=CHANGE):
        super().__init__(folder / "shop", START)
        self.journal, self.old = folder / "journal.json", self.git("rev-parse", "HEAD")
        self.git("switch", "-qc", "run")
        self.write(change | {"keys.env": "tracked\n"})
        self.git("add", "-f", "keys.env")
        self.new = self.commit({})
        self.git("switch", "-q", "main")

    def land(self):
        return fast_forward(self.root, "main", self.old, self.new, self.journal, "Land")

    def state(self):
        files = [file for file in self.root.rglob("*") if file.is_file() and ".git" not in file.parts]
        return self.git("rev-parse", "main"), self.git("ls-files", "-s"), {file: file.read_bytes() for file in files}

    def interrupt(self):
        write_state(self.journal, {"old": self.old, "new": self.new, "folders": [str(self.root)]})


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


def test_work_on_other_files_stays_staged_unstaged_and_untracked(shop):
    shop.write({"mine.txt": "staged\n"})
    shop.git("add", "mine.txt")
    shop.write({"mine.txt": "unstaged\n", "src/draft.txt": "draft\n", "my.env": "secret\n"})
    os.utime(shop.root / "edit.txt", (0, 0))

    assert shop.land()

    assert shop.git("rev-parse", "main") == shop.new and (shop.root / "swap/in.txt").read_text() == "in\n"
    assert shop.git("status", "-s", "--ignored").splitlines() == ["MM mine.txt", "?? src/draft.txt", "!! my.env"]
    assert (shop.git("show", ":mine.txt"), (shop.root / "mine.txt").read_text()) == ("staged", "unstaged\n")


@pytest.mark.parametrize(
    ("files", "then", "said"),
    [
        ({"edit.txt": "mine\n"}, [], "changes to edit.txt. Commit or stash"),
        ({"edit.txt": "new text\n"}, ["add", "."], "changes to edit.txt"),
        ({"edit.txt": None}, [], "changes to edit.txt"),
        ({"gone.txt": "mine\n"}, [], "changes to gone.txt"),
        ({"edit.txt": "mine\n"}, ["update-index", "--assume-unchanged", "edit.txt"], "edit.txt"),
        ({"edit.txt": "mine\n"}, ["update-index", "--skip-worktree", "edit.txt"], "edit.txt"),
        ({"src/new.txt": "mine\n"}, [], "src/new.txt, which git does not track"),
        ({"keys.env": "mine\n"}, [], "keys.env, which git does not track"),
        ({"keys.env/one": "mine\n"}, [], "keys.env/one, which git does not track"),
        ({"src": "mine\n"}, [], "src, which git does not track"),
    ],
)
def test_work_in_the_way_stops_it_and_nothing_changes(shop, files, then, said):
    shop.write(files)
    if then:
        shop.git(*then)
    before = shop.state()

    with pytest.raises(Conflict, match=said):
        shop.land()

    assert shop.state() == before and not list((shop.root / ".git").rglob("*.lock"))


@pytest.mark.parametrize(
    ("operation", "said"), [("merge", "middle of a merge"), ("rebase", "being rebased"), ("cherry-pick", "cherry-pick")]
)
def test_an_operation_under_way_stops_it(tmp_path, operation, said):
    shop = Shop(tmp_path)
    shop.git("switch", "-qc", "side")
    shop.commit({"mine.txt": "side\n"})
    shop.git("switch", "-q", "main")
    shop.old = shop.commit({"mine.txt": "main\n"})
    with pytest.raises(GitFailed):
        shop.git(operation, "side")
    before = shop.state()

    with pytest.raises(Conflict, match=said):
        shop.land()

    assert shop.state() == before


def test_the_files_change_only_where_the_base_is_checked_out(shop, tmp_path):
    shop.git("switch", "-qc", "feature")
    shop.write({"edit.txt": "mine\n"})
    assert shop.land() and shop.git("rev-parse", "main") == shop.new

    shop.git("branch", "-f", "main", shop.old)
    shop.git("worktree", "add", "-q", tmp_path / "other", "main")
    assert shop.land()

    assert (tmp_path / "other/edit.txt").read_text() == "new text\n" and not Repo(tmp_path / "other").git(
        "status", "-s"
    )
    assert shop.git("status", "-s") == "M edit.txt"


def test_a_base_that_has_moved_is_left_alone(shop):
    shop.commit({"mine.txt": "committed\n"})
    before = shop.state()

    assert not shop.land()
    assert shop.state() == before


def test_no_hook_and_no_filter_of_the_repository_runs(tmp_path):
    script = f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n"
    shop = Shop(tmp_path, {".gitattributes": "*.txt filter=own\n", "a.sh": script, "edit.txt": "new\n"})
    for hook in ("post-merge", "post-checkout", "reference-transaction", "post-index-change"):
        shop.write({f".git/hooks/{hook}": script})
        (shop.root / ".git/hooks" / hook).chmod(0o755)
    for key, value in {"smudge": "sh a.sh", "clean": "sh a.sh", "required": "true"}.items():
        shop.git("config", f"filter.own.{key}", value)

    assert shop.land()

    assert unfiltered_paths(shop.root, shop.old, shop.new) == ["edit.txt"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("is_index_written", [True, False])
def test_an_interrupted_update_is_undone_and_can_be_made_again(shop, is_index_written):
    before = shop.state()
    shop.interrupt()
    if is_index_written:
        shop.git("read-tree", "-m", "-u", shop.old, shop.new)
    else:
        shop.write({"gone.txt": None, "swap": None, "edit.txt": "new t", "src/new.txt": ""})

    assert roll_back(shop.journal) == [shop.root]

    assert shop.state() == before and not shop.git("status", "-s")
    assert shop.land()


def test_undoing_keeps_what_the_person_has_edited_or_committed_since(shop):
    shop.interrupt()
    shop.git("read-tree", "-m", "-u", shop.old, shop.new)
    shop.git("commit", "-qm", "Mine", "--", "src/new.txt")
    shop.write({"edit.txt": "new text\nand mine\n"})

    roll_back(shop.journal)

    assert shop.git("status", "-s") == "M edit.txt" and (shop.root / "src/new.txt").exists()
    assert (shop.root / "edit.txt").read_text() == "new text\nand mine\n"


def test_a_lock_is_removed_only_if_it_is_recent_and_no_git_is_running(shop, monkeypatch):
    monkeypatch.setattr("teamgraph_cli.runs.stale_locks._PATIENCE_S", 0.1)
    git_folder = shop.root / ".git"
    shop.write({".git/index.lock": "", ".git/config.lock": ""})
    os.utime(git_folder / "config.lock", (0, 0))

    with git_process(shop.root, "cat-file", "--batch"):
        assert not remove_stale_locks(git_folder, [shop.root], since_ns=1)
    assert remove_stale_locks(git_folder, [shop.root], since_ns=1)

    assert [lock.name for lock in git_folder.glob("*.lock")] == ["config.lock"]


def test_a_second_landing_says_that_it_waits_and_finds_an_interrupted_one_mended(shop):
    checkout, said, before = find_checkout(shop.root), queue.Queue(), shop.state()

    def land_second():
        with landing_turn(checkout, said.put):
            return shop.state(), shop.land()

    with ThreadPoolExecutor(1) as thread:
        with pytest.raises(KeyboardInterrupt), landing_turn(checkout, said.put) as shop.journal:
            second = thread.submit(land_second)
            assert "Waiting for it" in said.get(timeout=60)
            shop.interrupt()
            shop.write({"edit.txt": "new", ".git/index.lock": ""})
            raise KeyboardInterrupt

        assert second.result() == (before, True)
