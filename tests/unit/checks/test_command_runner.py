"""Running an entry of `[commands]`."""

import os
import signal
import subprocess
import sys

import pytest

from teamgraph_checks.command_runner import TAIL_CHARS, run_command
from teamgraph_checks.run_checks import run_breaches
from teamgraph_contracts.operations.enforcement import EnforcedRule, EnforcedRules
from teamgraph_core.local.processes import describe
from tests.support.waiting import eventually

ENDLESS = "sleep 600"


def test_it_runs_at_the_top_with_no_input_and_no_token(tmp_path, monkeypatch):
    monkeypatch.setenv("TEAMGRAPH_TOKEN", "mine")
    monkeypatch.setenv("GIT_INDEX_FILE", "of a hook")
    monkeypatch.setenv("OTHER", "kept")

    result = run_command('cat; echo "${PWD##*/}" $TEAMGRAPH_TOKEN $GIT_INDEX_FILE $OTHER', tmp_path, 60)

    assert (result.outcome, result.exit_code, result.tail) == ("passed", 0, f"{tmp_path.name} kept")


def test_the_tail_is_the_redacted_end_of_a_long_output(tmp_path):
    secret = "ghp_" + "a1B2c3" * 6

    result = run_command(rf"seq 200000; printf '\033[31m{secret}\033[0m\r\nfailed' >&2; exit 4", tmp_path, 60)

    assert (result.outcome, result.exit_code, len(result.tail)) == ("failed", 4, TAIL_CHARS + len("…"))
    assert "\n200000\n" in result.tail and result.tail.endswith("\nfailed")
    assert secret not in result.tail and "\x1b" not in result.tail


@pytest.mark.parametrize(("line", "folder"), [("./absent", "."), ("/dev/null", "."), ("true", "absent")])
def test_a_program_that_cannot_start_is_no_failure(tmp_path, line, folder):
    assert run_command(line, tmp_path / folder, 60).outcome == "not_started"


@pytest.mark.parametrize("line", [ENDLESS, f"exec >&- 2>&-; {ENDLESS}", "yes"])
def test_the_time_limit_holds_whatever_the_command_does_with_its_output(tmp_path, line):
    result = run_command(line, tmp_path, 0.1)

    assert (result.outcome, result.exit_code) == ("timed_out", None)


def test_a_background_job_is_not_waited_for_and_does_not_outlive_the_command(tmp_path):
    result = run_command(f"{ENDLESS} & echo $!", tmp_path, 60)

    assert result.outcome == "passed"
    assert eventually(lambda: describe(int(result.tail)) is None)


def test_ending_the_caller_ends_the_command(tmp_path):
    os.mkfifo(tmp_path / "pid")
    line = f"{ENDLESS} & echo $! > pid; wait"
    script = f"from teamgraph_checks.command_runner import run_command; run_command({line!r}, '.', 60)"
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as caller:
        job = int((tmp_path / "pid").read_text())
        caller.send_signal(signal.SIGTERM)

    assert eventually(lambda: describe(job) is None)


def enforced(commands):
    rule = EnforcedRule(id="r", title="Tests pass", gate=True, checks=[{"kind": "run", "command": "test"}])
    return EnforcedRules(rules=[rule], commands=commands, command_timeout_s=60)


def test_an_entry_that_the_policy_lacks_is_unchecked_and_is_not_run_as_a_line(tmp_path):
    (breach,) = run_breaches(enforced({}), ["a.py"], tmp_path)

    assert (breach.kind, "is not in `[commands]`" in breach.problem) == ("unchecked", True)


def test_waiving_one_failure_does_not_waive_that_of_another_change(tmp_path):
    first, again, other = (run_breaches(enforced({"test": "false"}), [path], tmp_path)[0].id for path in "aab")

    assert first == again != other
