"""Which project a folder belongs to, and putting its policy into force."""

import json
import subprocess

import pytest


def git(folder, *arguments):
    subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True)


def found(project, folder, query):
    return json.loads(project.cli("search", query, "--json", cwd=folder, TEAMGRAPH_AGENT="rev").stdout)["hits"]


def test_worktrees_and_subfolders_share_a_project_and_a_namesake_does_not(deployment, tmp_path):
    project = deployment.project(files={"web/index.html": "<p>"})
    worktree, namesake = tmp_path / "shop-fix", tmp_path / "shop"
    project.git("worktree", "add", "-b", "fix/ü", worktree)
    namesake.mkdir()
    git(namesake, "init")
    git(namesake, "commit", "--allow-empty", "-m", "Begin")

    project.cli("call", "memory_save", '{"text": "src/a.py rounds half-even"}', cwd=worktree)
    (hit,) = found(project, project.root / "web", "rounds")
    assert (hit["text"], hit["branch"]) == ("src/a.py rounds half-even", "fix/ü")
    assert found(project, namesake, "rounds") == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_policy_saved_on_windows_reads_like_a_clean_one(project, encoding):
    text = f'[project]\r\nid = "{project.id}"\r\n[roles.rev]\r\ndescription = "Prüft"\r\n'
    project.write({"teamgraph.toml": text.encode(encoding)})
    assert json.loads(project.cli("apply", "--json").stdout)["policy"]["roles"]["rev"]["description"] == "Prüft"


@pytest.mark.parametrize(
    ("addition", "explanation"),
    [
        ("[roles.dev]\ntoolset = []", "unknown key 'toolset'. Did you mean 'toolsets'"),
        ('[agents.sam]\nrole = "membr"', "Did you mean 'member'"),
        ("[roles.dev", "cannot be read as TOML"),
    ],
)
def test_a_bad_policy_is_explained_and_the_applied_one_stays(deployment, addition, explanation):
    project = deployment.project("[roles.rev]")
    project.write({"teamgraph.toml": f"{(project.root / 'teamgraph.toml').read_text()}\n{addition}\n"})
    assert explanation in project.cli("apply", status=1).stderr
    assert list(project.owner.project_get()["policy"]["roles"]) == ["rev"]


def test_token_prints_a_working_token_and_nothing_else(project):
    token = project.cli("token", "dev").stdout.removesuffix("\n")
    assert json.loads(project.cli("call", "whoami", TEAMGRAPH_TOKEN=token).stdout)["name"] == "dev"
