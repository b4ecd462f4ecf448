"""Nothing that a supervised command starts outlives it."""

import subprocess
import sys

import pytest

from teamgraph_cli.work.process import SupervisedProcess
from teamgraph_core.local.processes import describe
from tests.support.waiting import eventually

# The background job leaves both the session and the process tree, as a client's development server would.
LEAVES_A_DAEMON = "(setsid sleep 600 & echo $!)"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux hands orphans to a subreaper")


def first_line(process):
    return eventually(lambda: process.read()[0])[0]


@pytest.mark.parametrize(("rest", "status"), [("exit 7", 7), ("sleep 600", 143)])
def test_a_daemon_goes_whether_the_command_ends_or_is_stopped(rest, status):
    with SupervisedProcess(subprocess.Popen, ["sh", "-c", f"{LEAVES_A_DAEMON}; {rest}"]) as process:
        daemon = int(first_line(process))
        if status == 7:
            eventually(lambda: process.status)

    assert (process.status, describe(daemon)) == (status, None)


def test_the_prompt_arrives_as_input():
    with SupervisedProcess(subprocess.Popen, ["cat"], "--help $(date) é\n") as process:
        assert first_line(process).decode() == "--help $(date) é"


def test_a_missing_program_is_named():
    with SupervisedProcess(subprocess.Popen, ["no-such-client"]) as process:
        assert eventually(lambda: process.status) == 127
        assert process.read() == ([], [b"no-such-client: No such file or directory"])
