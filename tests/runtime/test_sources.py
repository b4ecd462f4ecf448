import asyncio
import base64
import subprocess
import threading

import psutil
import pytest

from teamgraph_contracts.operations.projects import Project
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import Invalid, NotFound, Unavailable
from teamgraph_runtime.sources import Sources
from teamgraph_runtime.tasks import cancel
from tests.support.provider import Provider
from tests.support.waiting import eventually

TOKEN = "made-up-token"


class PrivateHost(Provider):
    """Serves one repository over git's plain HTTP protocol, to whoever has the token."""

    def __init__(self, root):
        super().__init__()
        self.root = root
        self.is_up = True
        self.logins = set()
        root.mkdir()
        self.git("init", "-qb", "main")

    def git(self, *arguments):
        subprocess.run(["git", *arguments], cwd=self.root, check=True, capture_output=True)

    def commit(self, name, text):
        (self.root / name).write_text(text)
        for arguments in (["add", "-A"], ["commit", "-qm", "Change"], ["update-server-info"]):
            self.git(*arguments)

    def answer(self, path, headers, body):
        self.logins.add(login := base64.b64decode(headers.get("Authorization", "").removeprefix("Basic ")).decode())
        if login != f"x-access-token:{TOKEN}" or not self.is_up:
            return 403, b""
        file = self.root / ".git" / path.partition("?")[0].removeprefix("/team/shop.git/")
        return (200, file.read_bytes()) if file.is_file() else (404, b"")


@pytest.fixture
def host(tmp_path, monkeypatch):
    with PrivateHost(tmp_path / "origin") as server:
        server.commit("a.txt", "one")
        monkeypatch.setenv("TEAMGRAPH_HOME", str(tmp_path / "home"))
        monkeypatch.setenv("TEAMGRAPH_GIT_REFRESH_S", "0")
        monkeypatch.setenv("TEAMGRAPH_GIT_TOKENS", f"{server.url}/team={TOKEN}")
        yield server


def source(**fields):
    return asyncio.run(Sources("test").open(Project(id="p", name="shop", **fields)))


def test_a_private_repository_is_mirrored_kept_fresh_and_survives_an_outage(host, tmp_path):
    url = f"{host.url}/team/shop.git"
    root = source(git_url=url, path="/not/on/this/machine").root
    assert (root / "a.txt").read_text() == "one"
    host.git("mv", "a.txt", "b.txt")
    host.commit("b.txt", "two")
    assert source(git_url=url) == (root, "")
    assert [file.read_text() for file in root.glob("*.txt")] == ["two"]
    host.is_up = False
    assert "may be out of date" in source(git_url=url).notice
    stored = b"".join(file.read_bytes() for file in (tmp_path / "home").rglob("*") if file.is_file())
    assert TOKEN.encode() not in stored
    assert b"Authorization" not in stored


def test_the_mirror_follows_the_tracked_branch(host):
    host.git("checkout", "-qb", "release")
    host.commit("a.txt", "released")
    host.git("checkout", "-q", "main")
    root = source(git_url=f"{host.url}/team/shop.git", policy=Policy.parse({"project": {"branch": "release"}})).root
    assert (root / "a.txt").read_text() == "released"


def test_a_token_goes_only_to_its_own_url(host):
    with pytest.raises(Unavailable, match="TEAMGRAPH_GIT_TOKENS"):
        source(git_url=f"{host.url}/other/shop.git")
    assert host.logins == {""}


def test_a_url_cannot_name_the_services_own_disk(host):
    with pytest.raises(Unavailable, match="not allowed"):
        source(git_url=host.root.as_uri())


def test_a_registered_path_is_used_as_it_is_and_no_source_names_the_fix(host, monkeypatch):
    assert source(path=str(host.root), git_url=host.url).root == host.root.resolve()
    with pytest.raises(NotFound, match="teamgraph init"):
        source()
    monkeypatch.setenv("TEAMGRAPH_GIT_TOKENS", TOKEN)
    with pytest.raises(Invalid, match="https://HOST=TOKEN"):
        source()


def test_a_cancelled_fetch_leaves_no_git_running(host, monkeypatch):
    asked, released = threading.Event(), threading.Event()

    def hang(path, headers, body):
        asked.set()
        released.wait(60)
        return 404, b""

    async def cancel_fetch():
        project = Project(id="p", name="shop", git_url=f"{host.url}/team/shop.git")
        fetch = asyncio.create_task(Sources("test").open(project))
        assert await asyncio.to_thread(asked.wait, 60)
        started = [child for child in psutil.Process().children(recursive=True) if child.name().startswith("git")]
        await cancel(fetch)
        return started

    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    monkeypatch.setattr(host, "answer", hang)
    try:
        started = asyncio.run(cancel_fetch())
        assert started
        assert eventually(lambda: all(map(has_ended, started)), 30)
    finally:
        released.set()
