"""Pushing a run's branch to a bare remote, and speaking to a scripted `gh` or `glab`."""

import pytest

from teamgraph_cli.runs.landing_state import LandingState, Notes
from teamgraph_cli.runs.pull_requests import Remote
from teamgraph_core.errors import Conflict, Invalid, Unavailable
from tests.support.forges import install_forge
from tests.support.repositories import Repo


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "shop", {"a.txt": "a\n"})
    repo.remote = repo.clone(tmp_path / "remote.git", "--bare")
    repo.git("remote", "add", "origin", repo.remote.root)
    return repo


@pytest.mark.parametrize(("name", "program", "verb"), [("github", "gh", "edit"), ("gitlab", "glab", "update")])
def test_a_request_is_found_once_it_is_open(repo, tmp_path, monkeypatch, name, program, verb):
    writes = install_forge(program, tmp_path, monkeypatch)
    forge = Remote.of(repo.root, "main").forge(name)

    assert forge.find("run", "main") is None
    url = forge.create("run", "main", "--title", "$(first)")
    assert forge.find("run", "main") == url
    forge.update(url, "Title", "`second`")

    assert writes() == [["create", "$(first)"], [verb, "`second`"]]
    (tmp_path / program).write_text("#!/bin/sh\necho Not logged in >&2\nexit 4\n")
    with pytest.raises(Unavailable, match="list` failed: Not logged in"):
        forge.find("run", "main")


def test_a_push_takes_no_tag_runs_no_hook_and_replaces_only_an_earlier_one_of_ours(repo, tmp_path):
    remote, state = Remote.of(repo.root, "main"), LandingState(tmp_path / "state.json", Notes())
    repo.write({".git/hooks/pre-push": "#!/bin/sh\nexit 1\n"})
    (repo.root / ".git/hooks/pre-push").chmod(0o755)
    repo.git("config", "push.followTags", "true")
    repo.git("tag", "-am", "Private", "v1")
    remote.push("run", repo.commit({"a.txt": "first\n"}), state)
    repo.git("commit", "-q", "--amend", "-m", "Second")
    second = repo.git("rev-parse", "HEAD")

    remote.push("run", second, state)

    assert repo.remote.git("for-each-ref", "--format=%(refname:short)").split() == ["main", "run"]
    theirs = repo.remote.git("commit-tree", "-m", "A reviewer's fix", "-p", second, "main^{tree}")
    repo.remote.git("update-ref", "refs/heads/run", theirs)
    with pytest.raises(Conflict, match="somebody else pushed"):
        remote.push("run", repo.commit({"a.txt": "third\n"}), state)


def test_a_missing_remote_or_base_is_named(repo):
    with pytest.raises(Conflict, match="git push origin develop"):
        Remote.of(repo.root, "develop").fetch_base()
    repo.git("remote", "remove", "origin")
    with pytest.raises(Invalid, match="git remote add origin"):
        Remote.of(repo.root, "main")
