"""`teamgraph demo`, which is also the proof that all ten steps can be done from inside the sandbox."""

import subprocess
import sys
import tomllib

import pytest

from teamgraph_core.client.http import Client
from tests.support.project import Api
from tests.support.teamwork import STANDARD


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")
@pytest.mark.usefixtures("no_knowledge_left")
def test_six_sandboxed_clients_ship_a_change_after_a_false_claim_is_caught(project, tmp_path):
    shop = tmp_path / "shop"
    told = project.cli("demo", "--sandbox", "--keep", shop).stdout
    for real_output in ("52 != 53", "Blocked by 1 gate", "Read-only file system", "Ran 2 tests", "Dissent from rev"):
        assert real_output in " ".join(told.replace("│", "").split())

    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=shop, check=True, capture_output=True, text=True).stdout

    id = tomllib.loads((shop / "teamgraph.toml").read_text())["project"]["id"]
    person = Api(Client(project.deployment.url, project.owner.token, project=id))
    (run,) = person.workflow(id=1)["runs"]
    assert run["landed"] == git("rev-parse", "main").strip()
    assert len(git("worktree", "list").splitlines()) == 1 and "handoff" not in git("ls-files")
    assert git("status", "--porcelain") == ""
    assert "// 100" in git("show", "HEAD:src/cart.py")
    assert {event["step"] for event in run["history"]} == {step.name for step in STANDARD}
    assert [event["step"] for event in run["history"] if event["what"] == "failed"] == ["implementation"] * 2
    assert [each["command"] for each in run["evidence"] if each["outcome"] == "failed"] == ["test", "teamgraph gate"]
    assert "All 142" in told and "All 142" not in git("log")
    assert person.debate_list()["debates"][0]["phase"] == "decided"

    edit = {"path": "src/price.py", "new_text": "float(price)"}
    assert person.knowledge_check(edits=[edit])["blocked"]
    assert project.owner.knowledge_check(edits=[edit])["findings"] == [], "its rule must not bind other projects"


def test_the_demo_leaves_a_folder_that_is_in_use_alone(project):
    assert "not an empty folder" in project.cli("demo", "--keep", project.root, status=1).stderr
    assert project.git("status", "--porcelain") == ""
