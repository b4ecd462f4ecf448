"""`init --team` on the real stack: the commands that it finds are tried, and what it writes lets work begin."""

import json
import signal
import subprocess
import sys
import tomllib

import pytest

from teamgraph_cli.installation import TEAMGRAPH

INIT = ("init", "--team", "--client=claude", "--no-index")
MAKEFILE = "test:\n\tgrep -q on .env || ! yes '' | head -20\nlint:\n\tmkdir -p reports && touch reports/lint.xml\n"


def stated(project):
    return tomllib.loads((project.root / "teamgraph.toml").read_text())


def assert_no_worktree_is_left(project):
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert not project.root.with_name(f"{project.root.name}.worktrees").exists()


def test_what_fails_in_a_fresh_worktree_is_explained_and_blocks_no_run(deployment):
    project = deployment.project(files={"Makefile": MAKEFILE, ".gitignore": ".env\n"})
    project.write({".env": "DISCOUNTS=on\n"})

    told = project.cli(*INIT).stdout

    assert "│ grep: .env: No such file" in told and "such as your .env. If the command needs that, name it in" in told
    assert "git does not ignore: reports/." in told and "NOT TESTED" in told
    assert not project.owner.project_get()["policy"].get("commands")
    assert_no_worktree_is_left(project)

    policy = (project.root / "teamgraph.toml").read_text()
    project.write({"teamgraph.toml": policy.replace("# test =", "test ="), ".worktreeinclude": ".env\n"})
    (finding,) = json.loads(project.cli("doctor", "--commands", "--json").stdout)["checks"]
    assert (finding["check"], finding["result"]) == ("test", "ok")


def test_a_new_team_has_worktrees_and_tests_and_the_person_is_told_how_to_commit(deployment):
    project = deployment.project(files={"Makefile": "test:\n\ttest -f Makefile\n"})

    done = project.cli(*INIT, "--json")

    assert [(each["line"], each["passed"]) for each in json.loads(done.stdout)["trial"]] == [("make test", True)]
    policy = project.owner.project_get()["policy"]
    assert policy["commands"] == {"test": "make test"} and policy["workflow"]["worktrees"]
    project.git("add", "--all")
    commit = ["git", "commit", "-m", "Add a team"]
    refused = subprocess.run(commit, cwd=project.root, env=project.environment(), capture_output=True, text=True)
    assert refused.returncode == 1 and "git commit --no-verify" in refused.stderr
    assert "git commit --no-verify" in done.stderr

    project.owner.workflow(action="start", title="Round the tax")
    assert "run 1 (Round the tax) waits for its worktree" in project.cli("doctor").stdout


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")
def test_a_check_that_only_the_validator_cannot_run_stays_and_its_fix_works(deployment):
    makefile = "test:\n\tmkdir -p reports && touch reports/all.xml\n"
    project = deployment.project(files={"Makefile": makefile, ".gitignore": "reports\n"})

    told = project.cli(*INIT).stdout

    assert "but as the validator it failed" in told and "Add reports to `scratch` under [roles.val]" in told
    assert stated(project)["commands"] == {"test": "make test"}
    policy = (project.root / "teamgraph.toml").read_text()
    project.write({"teamgraph.toml": policy.replace("[roles.val]\n", '[roles.val]\nscratch = ["reports"]\n')})
    assert "and as the validator too" in project.cli("doctor", "--commands").stdout
    assert_no_worktree_is_left(project)


def test_tables_that_the_policy_has_are_never_changed(deployment):
    project = deployment.project('[workflow]\ndefault = "small"\n[commands]\ntest = "exit 3"\n', files={"go.mod": ""})

    told = project.cli(*INIT).stdout

    assert "test failed with exit code 3" in told and "Your [workflow] table is unchanged" in told
    assert (stated(project)["workflow"], stated(project)["commands"]) == ({"default": "small"}, {"test": "exit 3"})


def test_ctrl_c_skips_the_trial_and_init_goes_on(deployment):
    project = deployment.project(files={"Makefile": "test:\n\ttail -f /dev/null\n"})
    command = [*TEAMGRAPH, *INIT]
    with subprocess.Popen(
        command, cwd=project.root, env=project.environment(), stdout=subprocess.PIPE, text=True
    ) as init:
        assert "  test: make test\n" in init.stdout
        init.send_signal(signal.SIGINT)
        assert "without a trial" in init.stdout.read()
    assert init.returncode == 0
    assert project.owner.project_get()["policy"]["commands"] == {"test": "make test"}
    assert_no_worktree_is_left(project)
