"""`teamgraph run land` on the real stack, with real worktrees, a bare remote and scripted `gh` and `glab`."""

import json
import os
from unittest import mock

import pytest

from teamgraph_cli.runs.jobs import advance
from teamgraph_cli.runs.landing import land
from teamgraph_core.errors import Conflict
from teamgraph_core.workspace.checkout import find_checkout
from tests.support.forges import install_forge
from tests.support.landing import Shop, without_markers
from tests.support.repositories import Repo
from tests.support.teamwork import take_texts


@pytest.fixture
def shop(deployment):
    with mock.patch.dict(os.environ, deployment.client_settings):
        shop = Shop(deployment, lambda id: advance(shop.checkout, id))
        shop.checkout = find_checkout(shop.repo.root)
        yield shop


def test_a_conflict_and_a_joint_failure_go_back_and_land_once_they_are_mended(shop):
    shop.ready("One", {"list.txt": "first\none\n", "ports/one.txt": "8001\n"})
    second = shop.ready("Two", {"list.txt": "first\ntwo\n"})
    shop.ready("Three", {"ports/three.txt": "8001\n"})
    take_texts(shop.agents["dev"])

    done = json.loads(shop.project.cli("run", "land", 1, 2, 99, 3, "--json", status=1).stdout)

    assert [each["outcome"] for each in done["landings"]] == ["landed", "conflict", "failed"]
    assert [(each["id"], each["code"]) for each in done["refused"]] == [(99, "not_found")]
    assert shop.subjects() == ["One"] and shop.repo.git("rev-parse", second["branch"]) == second["commit"]
    mail = take_texts(shop.agents["dev"])
    assert "list.txt" in mail and "taken twice: 8001" in mail
    assert shop.worktree(2).git("status", "-s") == "M  list.txt"

    assert shop.finish(2, {})["warnings"] == ["list.txt still holds conflict markers, with which it cannot land."]
    assert land(shop.checkout, 2).conflicts == ["list.txt: it still holds conflict markers"]
    shop.finish(2, {"list.txt": without_markers((shop.worktree(2).root / "list.txt").read_text())})
    shop.finish(3, {"ports/three.txt": "8003\n"})

    assert [land(shop.checkout, id).outcome for id in (3, 2, 2)] == ["landed"] * 3
    assert shop.subjects() == ["One", "Three", "Two"] and not shop.leftovers()
    assert (shop.repo.root / "list.txt").read_text() == "first\ntwo\none\n" and not shop.repo.git("status", "-s")


def test_a_change_that_passes_only_with_an_ignored_file_is_pointed_out_and_does_not_land(shop):
    shop.repo.commit({".gitignore": "installed.txt\nlib/\n"}, "Ignore lib")
    run = shop.ready("One", {"check.sh": "sh src/lib/tax.sh\n", "src/lib/tax.sh": "true\n"})
    assert "Git ignores src/lib/tax.sh" in run["warnings"][0]

    landing = land(shop.checkout, run["id"])

    assert landing.outcome == "failed" and "checked without src/lib/tax.sh" in landing.summary
    assert (shop.worktree(run["id"]).root / "src/lib/tax.sh").read_text() == "true\n"
    assert shop.subjects() == ["Ignore lib"]


def test_starting_a_run_says_where_it_works_and_landing_says_that_there_is_no_sandbox(shop):
    told = shop.project.cli("run", "start", "One").stdout
    assert f"It works in {shop.worktree(1).root}, on a branch from main." in told
    shop.finish(1, {"list.txt": "first\none\n"})
    assert "run without a sandbox" in shop.project.cli("run", "land", 1, "--no-sandbox").stderr


def test_only_what_was_approved_lands_and_only_where_nothing_of_the_persons_is_in_the_way(shop):
    id = shop.start("One")
    with pytest.raises(Conflict, match="is at implementation, and only a finished run can land"):
        land(shop.checkout, id)
    run, worktree = shop.finish(id, {"list.txt": "first\none\n"}), shop.worktree(id)

    worktree.write({"late.txt": "late\n"})
    with pytest.raises(Conflict, match=r"late\.txt that nobody approved"):
        land(shop.checkout, id)
    worktree.commit({})
    with pytest.raises(Conflict, match=f"git reset --keep {run['commit'][:12]}"):
        land(shop.checkout, id)
    worktree.git("reset", "--keep", run["commit"])
    shop.repo.write({"list.txt": "mine\n"})
    with pytest.raises(Conflict, match=r"stays ready.*list\.txt\. Commit or stash"):
        land(shop.checkout, id)
    shop.repo.git("restore", "list.txt")

    said = []

    def commit_during_the_checks(line):
        said.append(line)
        if line.startswith("Running the gate") and not shop.subjects():
            shop.repo.commit({"needs.txt": "two\n"}, "Mine")

    assert land(shop.checkout, id, tell=commit_during_the_checks).outcome == "landed"
    assert shop.subjects() == ["Mine", "One"] and any("has moved meanwhile" in line for line in said)


def test_a_pull_request_is_opened_then_updated_and_its_merge_is_recognised(shop, tmp_path, monkeypatch):
    writes = install_forge("gh", tmp_path, monkeypatch)
    remote = shop.repo.clone(tmp_path / "remote.git", "--bare")
    shop.repo.git("remote", "add", "origin", remote.root)
    unpushed = shop.repo.commit({"private.txt": "mine\n"}, "Not pushed")
    files = {"list.txt": "first\none\n", "handoff/dev/spec.md": "List it.\r\n".encode("utf-16")}
    run = shop.ready("One", files, file="handoff/dev/spec.md")

    def offer():
        return land(shop.checkout, run["id"], pull_request=True, forge="github")

    assert offer().url == shop.show(run["id"])["pull_request"]
    other = Repo(remote.root).clone(tmp_path / "other")
    other.commit({"theirs.txt": "theirs\n"}, "Theirs")
    other.git("push", "-q")
    assert offer().outcome == "pull_request"

    (created, text), (updated, _) = writes()
    assert (created, updated) == ("create", "edit")
    assert all(part in text for part in ("List it.", "Reads well", "test (`sh check.sh`) passed"))
    assert remote.git("log", "-3", "--format=%s", run["branch"]).splitlines() == ["One", "Theirs", "Change files"]

    with pytest.raises(Conflict, match="Its pull request is open"):
        land(shop.checkout, run["id"])

    other.git("pull", "-q", "--squash", "origin", run["branch"])
    squashed = other.commit({}, "One (#5)")
    other.git("push", "-q")
    assert land(shop.checkout, run["id"]).commit == squashed
    assert shop.repo.git("rev-parse", "main") == unpushed and not shop.leftovers()
