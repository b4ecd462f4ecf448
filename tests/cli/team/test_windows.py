"""The team's commands in real tmux. A stand-in plays the client, so that a wake-up can be made to fail."""

import json
import os
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.team import team_project
from tests.support.waiting import eventually

# It notes who it is and every key that it gets. As `val` it shows them, like an input line; otherwise not.
STAND_IN = f"""#!{sys.executable}
import os, tty
name = os.environ["TEAMGRAPH_AGENT"]
tty.setraw(0)
with open(os.environ["KEYS"] + "/" + name, "ab", buffering=0) as keys:
    while typed := os.read(0, 999):
        keys.write(typed)
        os.write(1, typed * (name == "val"))
"""


@pytest.fixture
def shop(deployment):
    project = team_project(deployment)
    project.cli("init", "--no-index", "--client=cursor")
    with tempfile.TemporaryDirectory() as folder:
        project.keys = Path(folder)
        (project.keys / "cursor-agent").write_text(STAND_IN)
        (project.keys / "cursor-agent").chmod(0o755)
        settings = {"KEYS": folder, "TMUX_TMPDIR": folder, "PATH": f"{folder}:{os.environ['PATH']}"}
        project.team = lambda *arguments, **options: project.cli("team", *arguments, **settings, **options)
        yield project
        project.team("down")


def windows(shop):
    agents = json.loads(shop.team("status", "--json").stdout)["agents"]
    return {each["name"]: each["role"] for each in agents if each["window"] == "running"}


def keys(shop, agent):
    return (shop.keys / agent).read_bytes() if (shop.keys / agent).exists() else None


def test_agents_are_started_added_and_closed_one_by_one(shop):
    assert "Did you mean 'dev'?" in shop.team("up", "deb", status=1).stderr
    assert "Give it a --role" in shop.team("spawn", "rev2", status=1).stderr
    assert "Did you mean 'rev'?" in shop.team("spawn", "rev2", "--role=reb", "--client=cursor", status=1).stderr

    shop.team("up", "dev", "--no-sandbox", "--client=cursor")
    shop.team("spawn", "rev.2", "--role=rev", "--no-sandbox", "--client=cursor")

    eventually(lambda: keys(shop, "dev") == keys(shop, "rev.2") == b"")
    assert windows(shop) == {"dev": "dev", "rev.2": "rev"}
    assert "running already" in shop.team("up", "dev").stdout
    shop.team("close", "dev")
    assert windows(shop) == {"rev.2": "rev"}


def test_a_wake_up_that_fails_or_wakes_nobody_is_never_reported_as_a_delivery(shop):
    neo = shop.agent("neo")
    shop.team("up", "val", "doc", "--no-sandbox", "--client=cursor")

    sent = [neo.message_send(to=agent, text="Secret plans; rm -rf /")["id"] for agent in ("val", "doc")]

    eventually(lambda: (keys(shop, "val") or b"").endswith(b"\r"))
    eventually(lambda: {each["name"]: each["status"] for each in neo.team_status()["agents"]}["doc"] == "blocked")
    assert keys(shop, "val").count(b"You have mail") == 1 and b"Secret" not in keys(shop, "val")
    assert b"You have mail" in keys(shop, "doc") and b"\r" not in keys(shop, "doc")
    assert [neo.message_status(id=id)["messages"][0]["state"] for id in sent] == ["stored", "stored"]
    shop.agent("val").message_wait(after=sent[0], timeout_s=0)
    assert neo.message_status(id=sent[0])["messages"][0]["state"] == "read"
