"""Commits on their way from a repository into the store."""

import json

import pytest

from teamgraph_contracts.archive import Page
from teamgraph_core.errors import NotFound
from teamgraph_core.workspace.git import run_git
from teamgraph_memory.history.records import commit_id
from tests.support.hooks import HookSession
from tests.support.indexing import index, index_history
from tests.support.repositories import Repo
from tests.support.waiting import eventually

TAX = "".join(f"RATE_{number} = {number}\n" for number in range(20))
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"


def backed_up(project):
    """Return the project's commits as a backup holds them."""
    section = {"kind": "graph", "name": project.id}
    page = project.deployment.owner.call("backup_read", {"section": section})
    return [node for node in map(json.loads, Page.unpack(page["records"]).lines) if node["label"] == "Commit"]


def files_by_title(project):
    return {node["properties"].get("title"): node["properties"].get("files") for node in backed_up(project)}


def look_at(api, project, revision):
    return api.memory_neighbourhood(id=commit_id(project.id, project.git("rev-parse", revision).strip()))


def test_memory_follows_the_branch_through_a_rename_a_force_push_and_new_policies(each_store):
    project = each_store.project(files={"tax.py": TAX})
    project.commit({"tax.py": TAX + "MORE = 1\n", "vault/a.py": "a = 1\n"}, f"Round\n\nTried vault/a.py with {TOKEN}")
    project.commit({"vault/a.py": "a = 2\n"}, "Plan the takeover")
    assert (index_history(project).sent, index_history(project).sent) == (3, 0)
    assert TOKEN not in str(backed_up(project))

    project.commit({"tax.py": None, "vat.py": TAX + "MORE = 2\n"}, "Rename")
    assert index_history(project).sent == 1
    assert files_by_title(project)["Round"] == ["vat.py", "vault/a.py"]
    assert {each["path"] for each in look_at(project.owner, project, "HEAD~2")["neighbours"]} == {
        "vat.py",
        "vault/a.py",
    }

    project.git("reset", "-q", "--hard", "HEAD~1")
    assert index_history(project).removed == 1
    whole = files_by_title(project)
    assert ("Rename" in whole, whole["Round"]) == (False, ["tax.py", "vault/a.py"])

    project.apply('[project]\nexclude = ["vault"]\n')
    assert project.owner.commits_clean_up() == {"removed": 2}
    assert [
        node["vector"] for node in backed_up(project) if "title" not in node["properties"] and node.get("vector")
    ] == []
    assert not [word for word in ("vault", "takeover") if word in str(backed_up(project))]
    assert (index_history(project).sent, index_history(project).sent) == (2, 0)
    assert files_by_title(project)["Round"] == ["tax.py"]

    project.apply("")
    assert not project.owner.commits_status()["current"]
    assert (index_history(project).sent, files_by_title(project)) == (2, whole)

    project.apply("[project]\nhistory = 1\n")
    project.cli("apply")
    assert list(files_by_title(project)) == ["Plan the takeover"]
    project.apply("[project]\nhistory = 0\n")
    assert (index_history(project).commits, backed_up(project)) == (0, [])


def test_a_role_gets_only_the_commits_and_paths_that_it_may_read(deployment):
    project = deployment.project(
        '[roles.web]\npaths.read = ["web"]\n', {"web/a.py": "a = 1\n", "vault/b.py": "b = 1\n"}
    )
    project.commit({"vault/b.py": "b = 2\n"}, "Plan the takeover")
    index_history(project)
    web = project.agent("web", role="web")
    hidden, mixed = (commit_id(project.id, hash) for hash in project.git("rev-list", "HEAD").split())

    assert "Change files" in (seen := str(web.memory_get(id=mixed))) and "vault" not in seen
    with pytest.raises(NotFound):
        web.memory_get(id=hidden)


def test_a_role_does_not_learn_a_path_from_the_message_of_a_commit_that_it_may_see(deployment):
    project = deployment.project('[roles.web]\npaths.read = ["web"]\n', {"web/a.py": "a = 1\n"})
    project.commit({"web/a.py": "a = 2\n", "vault/b.py": "b = 2\n"}, "Match vault/b.py")
    index_history(project)
    web = project.agent("web", role="web")

    hit = web.memory_search(query="match", kinds=["commit"])["hits"][0]
    for answer in (hit, web.memory_get(id=hit["id"]), web.code_explore(target="web/a.py", question="history")):
        assert "Match [hidden path]" in str(answer)
        assert "vault" not in str(answer)
    assert "Match vault/b.py" in str(project.owner.memory_get(id=hit["id"]))


def test_a_shallow_clone_adds_to_a_full_one_which_later_fills_in_what_it_lacked(deployment, tmp_path):
    project = deployment.project(files={"a.py": "a = 1\n"})
    index_history(project)
    project.commit({"b.py": "b = 1\n"}, "Second")
    project.commit({"c.py": "c = 1\n"}, "Third")
    clone = Repo(project.root).clone(tmp_path / "shallow", "--depth=1")

    synced = index_history(project, clone.root)

    assert (synced.commits, synced.removed, synced.shallow, files_by_title(project)["Third"]) == (2, 0, True, None)
    synced = index_history(project)
    assert (synced.sent, synced.shallow, files_by_title(project)["Third"]) == (2, False, ["c.py"])
    assert index_history(project, clone.root).sent == 0


def test_an_empty_repository_has_no_commits_until_a_session_finds_its_first(project):
    project.git("update-ref", "-d", "HEAD")
    assert "Commits" not in project.cli("index").stdout

    project.commit({"a.py": "a = 1\n"}, "Begin")
    session = HookSession(project)
    session.fire("SessionStart")
    session.settle()

    assert list(files_by_title(project)) == ["Begin"]


def test_many_commits_follow_in_the_background_up_to_the_limit(deployment):
    project = deployment.project("[project]\nhistory = 120\n", {"a.py": "a = 1\n"})
    commit = "commit refs/heads/main\ncommitter Ann <ann@example.com> 2000000000 +0000\ndata 8\nStep {:03}\n"
    stream = commit.format(0) + "from refs/heads/main^0\n" + "".join(map(commit.format, range(1, 130)))
    run_git(project.root, "fast-import", "--quiet", stdin=stream.encode())

    printed = project.cli("index").stdout

    assert "in the background, newest first: 120." in printed and "the newest 120 commits" in printed
    eventually(lambda: project.owner.commits_status()["current"])
    assert sorted(files_by_title(project)) == [f"Step {number:03}" for number in range(10, 130)]


def test_a_question_about_history_is_told_of_the_commits_that_are_still_to_come(project):
    index(project)
    tip = project.git("rev-parse", "HEAD").strip()
    project.owner.commits_compare(tip=tip, hashes=[tip], detail=2)

    def is_told(query):
        return "Commits to come: 1." in str(project.owner.memory_search(query=query).get("notices"))

    assert (is_told("Why did we round?"), is_told("rounding")) == (True, False)
    index_history(project)
    assert not is_told("Why did we round?")


def test_commits_of_a_tip_that_is_no_longer_tracked_are_not_stored(project):
    index(project)
    commit = {"hash": "a" * 40, "authored": 1, "committed": 1, "message": "Gone"}

    assert project.owner.commits_upload(tip="a" * 40, commits=[commit]) == {"outdated": True}
    assert backed_up(project) == []
