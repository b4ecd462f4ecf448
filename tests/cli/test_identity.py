"""A project's id is checked against the repository that states it."""

import os
import shutil
import subprocess
from unittest import mock

import pytest

from teamgraph_core.client.credentials import connect, project_id
from teamgraph_core.errors import Conflict, Unauthenticated
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_core.workspace.project_ids import stated_id
from tests.support.hooks import HookSession


def git(folder, *commands):
    folder.mkdir(exist_ok=True)
    for command in commands:
        subprocess.run(["git", *command.split()], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def blog(project, tmp_path):
    """An unrelated repository with a copy of the project's teamgraph.toml."""
    shutil.copy(project.root / "teamgraph.toml", git(tmp_path / "blog", "init"))
    return git(tmp_path / "blog", "add .", "commit -m Template")


@pytest.fixture
def settings(project):
    with mock.patch.dict(os.environ, project.environment()):
        yield


def project_of(folder, agent=""):
    return connect(find_checkout(folder), agent).call("project_get")


def test_a_copied_id_is_refused_until_init_replaces_it(project, blog, settings):
    before = project.owner.project_get()
    assert project_id(find_checkout(blog)) != project.id
    session = HookSession(project, CLAUDE_PROJECT_DIR=str(blog))
    assert "another git history" in str(session.fire("UserPromptSubmit", prompt="Hello", cwd=str(blog)))
    assert "--same-project" in project.cli("index", cwd=blog, status=1).stderr
    assert project.id in project.cli("projects", cwd=blog).stdout

    assert "gets its own" in project.cli("init", "--client=claude", "--no-index", cwd=blog).stdout
    own = project_of(blog)
    assert (own["name"], own["id"]) == ("blog", stated_id(find_checkout(blog)))
    assert project.owner.project_get() == before


def test_a_person_can_say_that_it_is_the_same_project(project, blog, settings):
    assert project_of(project.root)["roots"]
    with pytest.raises(Conflict):
        project_of(blog, "dev")
    project.cli("init", "--same-project", "--client=claude", "--no-index", cwd=blog)
    assert project_of(blog, "dev")["id"] == project_of(project.root)["id"] == project.id


def test_forks_shallow_clones_and_a_moved_repository_stay_one_project(project, tmp_path, settings):
    project.commit({"a.py": ""})
    git(tmp_path, f"clone {project.root} fork", f"clone --depth=1 file://{project.root} shallow")
    for clone in ("shallow", "fork"):
        git(tmp_path / clone, f"remote set-url origin host:me/{clone}")
        assert project_of(tmp_path / clone)["path"] == str(project.root)
    moved = project.root.rename(tmp_path / "moved")
    assert project_of(moved)["path"] == str(moved)


def test_a_shallow_clone_of_a_renamed_fork_is_known_by_its_commits(project, blog, tmp_path, settings):
    git(project.root, "remote add origin host:team/shop")
    assert project_of(project.root)["git_url"]
    project.commit({"a.py": ""})
    for source, clone in ((project.root, "fork"), (blog, "other")):
        git(tmp_path, f"clone --depth=1 file://{source} {clone}")
        git(tmp_path / clone, f"remote set-url origin host:me/{clone}", "commit --allow-empty -m Later")

    assert project_of(tmp_path / "fork")["id"] == project.id
    with pytest.raises(Conflict):
        project_of(tmp_path / "other")


def test_a_dead_token_is_minted_again_but_brings_no_forgotten_project_back(project, settings):
    dead = connect(find_checkout(project.root), "dev").token
    project.owner.project_forget(id=project.id)
    with pytest.raises(Unauthenticated):
        project_of(project.root, "dev")
    project.owner.project_register(id=project.id, name="again")
    assert project_of(project.root, "dev")["name"] == "again"
    assert connect(find_checkout(project.root), "dev").token != dead
