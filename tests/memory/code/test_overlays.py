import subprocess

import pytest

from teamgraph_core.errors import Conflict, NotFound
from tests.support.indexing import checkout_api, found, index, indexed

FILES = {
    "rates.py": "def tax():\n    return 'mainrate'\n",
    "bill.py": "from rates import tax\n\ndef bill():\n    return tax()\n",
    "old.py": "from rates import tax\n\ndef legacy():\n    return tax()\n",
}


def worktree(project):
    root = project.root.with_name("shop-fix")
    project.git("worktree", "add", "-qb", "fix", str(root))
    return root


def callers(api, target):
    return [spot["name"] for spot in api.code_explore(target=target, question="callers")["callers"]]


def test_each_checkout_sees_its_own_code(each_store):
    project = indexed(each_store, FILES)
    root = worktree(project)
    (root / "rates.py").write_text("\n\ndef tax():\n    return 'fixrate'\n")
    (root / "quote.py").write_text("from rates import tax\n\ndef quote():\n    return tax()\n")
    (root / "old.py").unlink()

    synced = index(project, root=root)

    main, fix = project.owner, checkout_api(project, root)
    assert (synced.sent, synced.removed, synced.differing) == (2, 1, 3)
    assert (found(main, "mainrate"), found(main, "fixrate"), found(main, "legacy")) == (["rates.py"], [], ["old.py"])
    assert (found(fix, "mainrate"), found(fix, "fixrate"), found(fix, "legacy")) == ([], ["rates.py"], [])
    assert (callers(main, "tax"), callers(fix, "tax")) == (["bill", "legacy"], ["bill", "quote"])
    assert fix.code_explore(target="bill")["callees"] == [{"path": "rates.py", "name": "tax", "line": 3}]


def test_an_overlay_goes_when_its_edits_are_committed_or_undone(deployment):
    project = indexed(deployment, FILES)
    project.write({"new.py": "fresh = 1\n", "rates.py": "changed = 1\n", "old.py": None})
    assert index(project).differing == 3

    project.git("checkout", "rates.py")
    project.commit({})

    assert index(project).differing == 0
    elsewhere = checkout_api(project, project.root.parent)
    assert [found(elsewhere, word) for word in ("fresh", "mainrate", "legacy")] == [["new.py"], ["rates.py"], []]


def test_a_token_without_a_checkout_header_finds_the_uncommitted_files_of_where_it_was_minted(project):
    project.write({"draft.py": "uncommitted = 1\n"})
    index(project)

    assert found(project.agent("dev"), "uncommitted") == ["draft.py"]


def test_a_first_index_from_another_branch_tracks_the_default_one(deployment):
    project = deployment.project(files=FILES)
    project.git("checkout", "-qb", "fix")
    project.commit({"old.py": None})

    synced = index(project)

    assert (synced.branch, synced.differing) == ("main", 1)
    assert found(project.owner, "legacy") == []
    assert found(checkout_api(project, project.root.parent), "legacy") == ["old.py"]


def test_a_detached_head_is_an_overlay(deployment):
    project = deployment.project(files=FILES)
    project.commit({"later.py": "newer = 1\n"})
    project.git("checkout", "-q", "--detach", "HEAD~")

    index(project)

    assert found(project.owner, "newer") == []
    assert found(checkout_api(project, project.root.parent), "newer") == ["later.py"]


def test_a_clone_that_is_behind_does_not_move_the_tracked_branch_back(deployment, monkeypatch):
    project = deployment.project(files=FILES)
    clone = project.root.with_name("clone")
    subprocess.run(["git", "clone", "-q", project.root, clone], check=True)
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2099-01-01T00:00:00Z")
    project.commit({"later.py": "newer = 1\n"})
    index(project)

    index(project, root=clone)

    assert (found(project.owner, "newer"), found(checkout_api(project, clone), "newer")) == (["later.py"], [])


def test_the_policy_names_the_tracked_branch_and_no_other_may_replace_it(deployment):
    project = deployment.project('[project]\nbranch = "release"', FILES)
    project.git("branch", "release")
    project.commit({"later.py": "newer = 1\n"})

    assert (index(project).branch, project.owner.index_status()["overlay_files"]) == ("release", 1)
    with pytest.raises(Conflict, match="tracks the branch 'release'"):
        project.owner.index_manifest(files={}, tracked={"branch": "main"})


def test_a_renamed_branch_stays_tracked(deployment):
    project = indexed(deployment, FILES)
    project.git("branch", "-m", "trunk")
    project.commit({"later.py": "newer = 1\n"})

    synced = index(project)

    assert (synced.branch, synced.sent, synced.differing) == ("trunk", 1, 0)


def test_an_idle_overlay_expires(each_store):
    project = indexed(each_store, FILES)
    project.write({"rates.py": "def levy():\n    return 'fixrate'\n"})
    index(project)
    assert each_store.call_as_service("code_expire_overlays", project.id) == {"removed": 0}

    assert each_store.call_as_service("code_expire_overlays", project.id, idle_s=0) == {"removed": 1}

    assert (found(project.owner, "fixrate"), callers(project.owner, "tax")) == ([], ["bill", "legacy"])
    with pytest.raises(NotFound):
        project.owner.code_explore(target="levy")


def test_apply_removes_what_braces_exclude_and_names_a_glob_that_matches_nothing(deployment):
    project = indexed(deployment, FILES)
    project.write({"teamgraph.toml": f'[project]\nid = "{project.id}"\nexclude = ["old.{{py,js}}", "secrts/*"]\n'})

    assert project.cli("apply").stderr == "The glob 'secrts/*' matches no file here (project.exclude).\n"
    assert callers(project.owner, "tax") == ["bill"]


def test_cleaning_up_removes_what_the_policy_now_excludes(deployment):
    project = indexed(deployment, FILES)
    project.apply('[project]\nexclude = ["old.py"]')

    assert deployment.call_as_service("code_clean_up", project.id) == {"removed": 1}
    assert callers(project.owner, "tax") == ["bill"]
