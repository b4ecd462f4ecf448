"""Whether git counts the work on a branch as merged or deleted."""

import time

import pytest

from teamgraph_core.workspace.branches import is_closed
from teamgraph_core.workspace.checkout import find_checkout
from tests.support.repositories import Repo

LINES = "".join(f"{number}\n" for number in range(20))


@pytest.fixture
def repo(tmp_path):
    """It is on the branch `feature`, which has two commits."""
    repo = Repo(tmp_path / "shop", {"a.py": LINES})
    repo.git("switch", "-qc", "feature")
    repo.commit({"a.py": f"{LINES}retry\n"})
    repo.commit({"b.py": "new\n"})
    return repo


def closed(repo, branch="feature", worked_at=None):
    return is_closed(find_checkout(repo.root), branch, "main", worked_at or time.time(), ["a.py"])


@pytest.mark.parametrize(
    "merge",
    [("merge", "--no-ff", "-m", "Merge", "feature"), ("merge", "--squash", "feature"), ("cherry-pick", "..feature")],
)
def test_a_branch_is_closed_by_any_kind_of_merge_though_its_files_change_before_and_after(repo, merge):
    repo.git("switch", "-q", "main")
    repo.commit({"a.py": f"first\n{LINES}"})
    assert not closed(repo)
    repo.git(*merge)
    repo.commit({})
    repo.commit({"a.py": "rewritten\n"})
    assert closed(repo)
    repo.git("switch", "-q", "feature")
    repo.write({"a.py": "more work\n"})
    assert not closed(repo)
    repo.commit({})
    assert not closed(repo)


def test_a_fast_forward_closes_a_branch_but_one_without_commits_is_open(repo):
    repo.git("branch", "-f", "main")
    repo.git("branch", "fresh")
    assert closed(repo) and not closed(repo, "fresh")
    repo.git("switch", "-q", "main")
    repo.commit({"c.py": "later\n"})
    assert closed(repo) and not closed(repo, "fresh")


def test_a_branch_is_closed_once_deleted_here_or_at_the_origin(repo, tmp_path):
    clone = repo.clone(tmp_path / "clone")
    assert not closed(clone)
    repo.git("switch", "-q", "main")
    repo.git("branch", "-D", "feature")
    clone.git("fetch", "--prune")
    assert closed(repo) and closed(clone)


def test_a_new_branch_with_an_old_name_does_not_inherit_its_work(repo, monkeypatch):
    worked_at = time.time()
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(worked_at) + 60} +0000")
    repo.git("switch", "-q", "main")
    repo.git("branch", "-D", "feature")
    repo.git("switch", "-qc", "feature")
    assert closed(repo, worked_at=worked_at) and not closed(repo, worked_at=worked_at + 120)
