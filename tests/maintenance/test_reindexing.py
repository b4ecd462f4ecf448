import shutil

import pytest

from tests.maintenance.rig import Origin, by_step, run_cycle
from tests.support.indexing import checkout_api, found, index, indexed
from tests.support.waiting import eventually


def emptied(project):
    shutil.rmtree(project.root)
    project.root.mkdir()


def replaced(project):
    project.commit({"teamgraph.toml": '[project]\nid = "another"\n', "a.py": None})


@pytest.mark.parametrize(
    ("mishap", "problem"),
    [
        (lambda project: shutil.rmtree(project.root), "is missing"),
        (emptied, "is empty"),
        (lambda project: shutil.rmtree(project.root / ".git" / "objects"), "is no longer a repository"),
        (replaced, "now holds another project"),
    ],
)
def test_a_checkout_that_is_not_there_is_reported_and_the_index_is_kept(deployment, mishap, problem):
    project = indexed(deployment, {"a.py": "precious = 1\n"})
    mishap(project)

    cycle = run_cycle(project.owner)

    assert problem in by_step(cycle, "problems")["reindex"][0]
    assert (by_step(cycle, "changed"), found(project.owner, "precious")) == ({}, ["a.py"])


def test_the_tracked_branch_follows_the_git_url_and_outlasts_its_outage(deployment):
    project = deployment.project(files={"a.py": "first = 1\n"}, name="remote")
    project.git("branch", "-m", "trunk")
    index(project)
    anyone = checkout_api(project, project.root.parent)
    project.commit({"a.py": None, "b.py": "second = 1\n"})
    project.git("checkout", "-qb", "experiment")
    project.commit({"c.py": "second = 2\n"})
    with Origin(project) as origin:
        origin.register()

        assert by_step(run_cycle(project.owner), "changed") == {"reindex": {"files_indexed": 1, "files_removed": 1}}
        assert anyone.commits_status()["commits"] == 2
        assert (found(anyone, "first"), found(anyone, "second")) == ([], ["b.py"])
        assert anyone.index_status()["branch"] == "trunk"

        origin.is_up = False
        assert "could not be fetched" in by_step(run_cycle(project.owner), "problems")["reindex"][0]
        assert found(anyone, "second") == ["b.py"]
        eventually(lambda: "The last cycle found problems" in str(project.owner.status()))


def test_a_folder_that_nobody_indexed_is_left_alone(project):
    shutil.rmtree(project.root / ".git")

    assert "No code is indexed yet" in by_step(run_cycle(project.owner), "notices")["reindex"][0]
    assert project.owner.index_status()["files"] == 0
