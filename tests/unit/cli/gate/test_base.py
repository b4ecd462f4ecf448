"""Which commits the gate blames, and whose rules it takes, when the clone's copy of the base is stale or missing."""

import json
import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from tests.support.repositories import NO_PRINT, Repo

EXAMPLES = Path(__file__).parents[4] / "examples" / "gate"
OWN = ["src/own.py:1"]


@pytest.fixture
def host(tmp_path):
    """A request that began at a commit of somebody else, and a runner that last fetched main before that commit."""
    origin = Repo(tmp_path / "origin", {"readme": "shop"})
    runner = origin.clone(tmp_path / "runner")
    start = origin.commit({"teamgraph.toml": NO_PRINT, "src/earlier.py": "print('earlier')\n"})
    origin.git("switch", "-qc", "work")
    head = origin.commit({"src/own.py": "print('own')\n"})
    origin.git("switch", "-q", "main")
    tip = origin.commit({"src/later.py": "print('later')\n"})
    origin.git("switch", "-qc", "trial")
    origin.git("merge", "-q", "--no-edit", "work")
    origin.git("switch", "-q", "main")
    return SimpleNamespace(origin=origin, runner=runner, start=start, head=head, tip=tip, folder=tmp_path)


def check_out(host, branch, *, cut_off=False):
    host.runner.git("fetch", "-q", "origin", branch)
    host.runner.git("switch", "-q", "--detach", "FETCH_HEAD")
    if cut_off:
        host.runner.git("remote", "set-url", "origin", host.folder / "absent")
    return host.runner


def gitlab(host, branch):
    job = {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main", "CI_MERGE_REQUEST_DIFF_BASE_SHA": host.start}
    merged = {"CI_MERGE_REQUEST_TARGET_BRANCH_SHA": host.tip, "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": host.head}
    return job | merged if branch == "trial" else job


def github(host, branch):
    event = host.folder / "event.json"
    event.write_text(json.dumps({"pull_request": {"base": {"sha": host.start}, "head": {"sha": host.head}}}))
    return {"GITHUB_BASE_REF": "main", "GITHUB_EVENT_PATH": str(event)}


@pytest.mark.parametrize("job", [gitlab, github])
@pytest.mark.parametrize("branch", ["work", "trial"])
@pytest.mark.parametrize("clone", ["stale", "stale and cut off", "shallow"])
def test_a_job_blames_only_the_requests_own_commits(host, job, branch, clone):
    if clone == "shallow":
        runner = host.origin.clone(host.folder / "shallow", "--depth=1", f"--branch={branch}")
    else:
        runner = check_out(host, branch, cut_off=clone == "stale and cut off")

    assert runner.places(**job(host, branch)) == OWN
    assert runner.places("--base", "origin/main", **job(host, branch)) == OWN


def test_a_job_that_knows_only_the_targets_name_fetches_it(host):
    assert check_out(host, "work").places(CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main") == OWN


def test_a_pipeline_for_a_pushed_branch_fetches_the_default_one(host):
    assert check_out(host, "work").places(CI_COMMIT_BRANCH="work", CI_DEFAULT_BRANCH="main") == OWN


def test_a_merge_queue_is_checked_from_its_own_base(host):
    event = host.folder / "event.json"
    event.write_text(json.dumps({"merge_group": {"base_ref": "refs/heads/main", "base_sha": host.tip}}))

    assert check_out(host, "trial").places(GITHUB_EVENT_PATH=str(event)) == OWN


def test_a_request_from_a_forks_main_is_checked(host):
    host.origin.git("switch", "-qC", "main", "work")

    assert check_out(host, "main").places(**gitlab(host, "work")) == OWN


@pytest.mark.parametrize("job", [gitlab, github])
def test_an_old_branch_is_held_to_the_targets_latest_rules(host, job):
    host.origin.commit({"teamgraph.toml": NO_PRINT.replace("Log, do not print", "The latest wording")})

    done = check_out(host, "work").cli("gate", "--offline", status=1, **job(host, "work"))

    assert "The latest wording" in done.stdout


def test_the_hosts_trial_merge_is_no_commit_of_the_request(host):
    rule = '[rules.m]\ntitle = "No"\nlevel = "ci-gate"\nchecks = [{ kind = "commit", forbid = "^Merge" }]\n'
    host.origin.commit({"teamgraph.toml": rule})
    runner = host.origin.clone(host.folder / "shallow", "--depth=1", "--branch=trial")

    assert runner.places(**github(host, "trial")) == []


def test_a_stale_local_main_does_not_blame_what_origin_has(host):
    host.runner.git("fetch", "-q")
    host.runner.git("switch", "-q", "work")

    assert host.runner.places("--base", "main") == OWN


def test_a_stale_origin_does_not_blame_what_the_local_main_has(host):
    stale = host.runner.git("rev-parse", "origin/main")
    host.runner.git("pull", "-q")
    host.runner.git("switch", "-q", "work")
    host.runner.git("update-ref", "refs/remotes/origin/main", stale)

    assert host.runner.places() == OWN


def test_commits_on_main_are_checked_until_they_are_pushed(host):
    host.runner.git("pull", "-q")
    host.runner.commit({"src/own.py": "print('own')\n"})

    assert host.runner.places() == OWN


def test_the_offline_examples_work_in_a_shallow_clone(host):
    def example(name):
        return yaml.safe_load((EXAMPLES / name).read_text())

    runner = host.origin.clone(host.folder / "shallow", "--depth=1", "--branch=trial")
    _, *on_github = shlex.split(example("github-offline.yml")["jobs"]["gate"]["steps"][-1]["run"])
    _, *on_gitlab = shlex.split(example("gitlab-offline.yml")["team-rules"]["script"][0])

    assert runner.cli(*on_github, status=1, **github(host, "trial")).stdout.startswith("::error file=src/own.py,line=1")
    assert runner.cli(*on_gitlab, status=1, **gitlab(host, "trial")).stdout.startswith("src/own.py:1: error:")
