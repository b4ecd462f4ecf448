"""Runs `teamgraph gate --uncommitted`, which has the libraries that checks need and the hook lacks."""

import json
import os
import subprocess
import sys
import time

from teamgraph_core.errors import DeadlineExceeded, TeamgraphError
from teamgraph_hook.guard.endpoints import Finding
from teamgraph_hook.session import Session

_SHARE_FOR_COMMANDS = 0.6
"""The rest is for starting, for the other checks and for the verdict."""
_EXIT_WAIT_S = 0.5


def uncommitted_findings(session: Session, root: str, deadline: float) -> list[Finding]:
    """Return what a worktree's uncommitted work breaks. Raises a TeamgraphError if it was not checked by then."""
    time_left_s = deadline - time.monotonic()
    budget_s = max(1, int(_SHARE_FOR_COMMANDS * time_left_s))
    # -P keeps the modules of whatever repository we are in off the path.
    gate = [sys.executable, "-P", "-m", "teamgraph_cli", "gate", "--uncommitted", "--json"]
    with subprocess.Popen(
        [*gate, "--run-budget", str(budget_s)],
        cwd=root,
        env=os.environ | {"TEAMGRAPH_URL": session.url, "TEAMGRAPH_AGENT": session.agent},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            output, _ = process.communicate(timeout=time_left_s)
        except subprocess.TimeoutExpired:
            _end(process)
            raise DeadlineExceeded("The checks took too long.") from None
    try:
        report = json.loads(output)
    except ValueError:
        raise TeamgraphError(f"The command ended with status {process.returncode} and no report.") from None
    if not report.get("findings") and "error" in report:
        raise TeamgraphError(report["error"]["message"])
    return list(report["findings"])


def _end(process: "subprocess.Popen[bytes]") -> None:
    # This lets it end the commands that it started.
    process.terminate()
    try:
        process.wait(_EXIT_WAIT_S)
    except subprocess.TimeoutExpired:
        process.kill()
