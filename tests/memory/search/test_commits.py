"""Commits of a real repository, as the API, the command and the hook show them."""

import pytest

from tests.support.hooks import HookSession
from tests.support.indexing import index_history
from tests.support.searching import search

QUESTION = "Why did we round refunds down?"


@pytest.fixture(scope="module")
def project(wordy):
    project = wordy.project('roles.web.paths.read = ["web/**"]', {"pay/refund.py": "def refund():\n    return 1.5\n"})
    files = {"pay/refund.py": "def refund():\n    return 1\n", "web/page.py": "HINT = 'rounded'\n"}
    project.commit(files, "Round refunds down (#12)\n\nThe bank takes no fractions.")
    project.commit({"pay/fee.py": "FEE = 2\n"}, "Charge a handling fee")
    project.git("revert", "--no-edit", "HEAD")
    index_history(project)
    return project


def short_hash(project, revision):
    return project.git("rev-parse", revision).strip()[:7]


def test_a_hit_says_who_changed_which_files_when_and_in_which_pull_request(project):
    hit = project.owner.memory_search(query=QUESTION)["hits"][0]
    assert (hit["kind"], hit["commit"], hit["author"]) == ("commit", short_hash(project, "HEAD~2"), "Test")
    assert (hit["files"], hit["pull_request"]) == (["pay/refund.py", "web/page.py"], 12)
    assert "no fractions" in project.owner.memory_get(id=hit["id"])["text"]

    day = hit["time"][:10]
    shown = project.cli("search", QUESTION, "--path", "web", "--since", day).stdout
    assert shown.startswith(f"{hit['commit']}  (commit, Test, {day})\n    Round refunds down (#12)")
    assert "Pull request: #12\n    Files: pay/refund.py, web/page.py" in shown


def test_a_revert_and_what_it_undid_name_each_other(project):
    hits = {hit.get("commit"): hit for hit in project.owner.memory_search(query="why the handling fee?")["hits"]}
    revert, undone = short_hash(project, "HEAD"), short_hash(project, "HEAD~1")
    assert hits[revert]["reverts"] == f"{undone} Charge a handling fee"
    assert hits[undone]["reverted_by"] == f'{revert} Revert "Charge a handling fee"'


def test_a_role_sees_only_the_commits_and_files_that_it_may_read(project):
    assert search(project.agent("web", "web"), "", "files", kinds=["commit"]) == [["web/page.py"]]


def test_a_listing_has_commits_only_if_it_asks_for_their_kind(project):
    assert search(project.owner, "", "kind", path="web") == ["code"]
    assert search(project.owner, "", "pull_request", path="web", kinds=["commit"]) == [12]


def test_the_hook_offers_a_commit_for_a_question_and_none_for_a_request(project):
    told = HookSession(project).prompt(QUESTION)
    assert f"- [commit {short_hash(project, 'HEAD~2')}, by Test, age " in told
    assert "no fractions" in told
    assert "[commit" not in HookSession(project).prompt("Round refunds down in pay/refund.py")
