import tomllib
from pathlib import Path

import pytest

from teamgraph_cli.policy import parse_policy, unmatched_globs
from teamgraph_cli.team.starter import team_policy
from teamgraph_contracts.operations.projects import PolicyApply
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import Invalid


def policies(glob):
    return {
        "project.exclude": {"project": {"exclude": [glob]}},
        "experts.db.paths": {"experts": {"db": {"description": "Knows the schema", "paths": [glob]}}},
        "own.check.binds": {"workflow": {"steps": {"own": [{"name": "check", "roles": ["member"], "binds": [glob]}]}}},
    }


@pytest.mark.parametrize(
    ("glob", "fix"),
    [("secrets\\*.txt", "forward slashes"), ("{..,src}/a", "relative to its root"), ("{a,b}" * 9, "more than 256")],
)
def test_a_glob_that_cannot_work_is_refused_but_a_stored_one_loads(glob, fix):
    for key, content in policies(glob).items():
        with pytest.raises(Invalid, match=f"{key}.*{fix}"):
            parse_policy(Path("teamgraph.toml"), content)
        with pytest.raises(Invalid, match=f"{key}.*{fix}"):
            PolicyApply.parse({"policy": content})
        assert Policy.parse(content).arguments() == content
    with pytest.raises(Invalid, match=f"roles.dev.paths.read.*{fix}"):
        PolicyApply.parse({"policy": {"roles": {"dev": {"paths": {"read": [f"!{glob}"]}}}}})


def test_globs_that_match_no_file_are_found_with_their_keys(tmp_path):
    (tmp_path / "secrets/deep").mkdir(parents=True)
    (tmp_path / "secrets/deep/a.csv").touch()
    content = {
        "project": {"exclude": ["secrets/*/*.{txt,csv}", "*.csv", "secret"]},
        "roles": {"dev": {"paths": {"read": ["**", "!secret", "!secrets/*.csv", "!secrets"]}}},
    }

    assert unmatched_globs(Policy.parse(content), tmp_path) == {
        "secret": ["project.exclude", "roles.dev.paths.read"],
        "secrets/*.csv": ["roles.dev.paths.read"],
    }


def test_the_starter_roles_are_not_blamed_for_files_that_teamgraph_writes_later(tmp_path):
    (tmp_path / "docs").mkdir()
    for name in ("app.py", "docs/index.md"):
        (tmp_path / name).touch()
    policy = Policy.parse(tomllib.loads(team_policy(tmp_path)))

    assert "!handoff" in policy.roles["dev"].paths.modify
    assert unmatched_globs(policy, tmp_path) == {}


@pytest.mark.parametrize("only_file", ["README.md", "main.go"])
def test_the_starter_roles_are_not_blamed_for_usual_folders_that_do_not_exist_yet(tmp_path, only_file):
    (tmp_path / only_file).touch()
    policy = Policy.parse(tomllib.loads(team_policy(tmp_path)) | {"project": {"exclude": ["docs"]}})

    assert "docs" in policy.roles["doc"].paths.create
    assert unmatched_globs(policy, tmp_path) == {"docs": ["project.exclude"]}
