"""Has the jobs done that nobody is doing, such as those of a run that was started from the dashboard or cut off."""

import contextlib
import time
from collections.abc import Sequence
from pathlib import Path

from teamgraph_cli.background_jobs import advance_detached, is_advancing
from teamgraph_cli.team.folders import agent_folder, team_folder
from teamgraph_contracts.operations.workflow import Run
from teamgraph_core.client.credentials import load_login, server_url
from teamgraph_core.local.locks import locked
from teamgraph_core.local.state_files import read_state, write_state
from teamgraph_core.workspace.checkout import Checkout, find_checkout

_HEAD_START_S = 2.0
"""Whoever made the job due gets the first try."""
_FIRST_RETRY_S, _LAST_RETRY_S = 15.0, 600.0


def start_due_jobs(checkout: Checkout, runs: Sequence[Run]) -> None:
    """Start the due jobs of this checkout's runs. The team shares one record, so a job that fails is retried slowly."""
    due = [run for run in runs if run.job and _is_local(checkout, run)]
    file = team_folder(checkout) / "job-attempts.json"
    if not due:
        return
    with contextlib.suppress(TimeoutError), locked(file.with_suffix(".lock"), wait_s=0):
        earlier, attempts = read_state(file), {}
        for run in due:
            job = f"{run.id} {run.job} {run.updated.isoformat()}"
            started, pause_s = earlier.get(job, (time.time(), _HEAD_START_S))
            if time.time() >= started + pause_s and not is_advancing(checkout, run.id):
                advance_detached(checkout, run.id)
                started, pause_s = time.time(), min(max(2 * pause_s, _FIRST_RETRY_S), _LAST_RETRY_S)
            attempts[job] = (started, pause_s)
        write_state(file, attempts)


def _is_local(checkout: Checkout, run: Run) -> bool:
    """Return whether a run is this machine's to advance. On a shared deployment, most are other people's."""
    if run.worktree and Path(run.worktree).is_dir():
        return find_checkout(run.worktree).common_git_folder == checkout.common_git_folder
    if run.checkout == checkout.id or agent_folder(checkout, run.owner).is_dir():
        return True
    # The dashboard and plain HTTP clients name no checkout.
    return run.checkout is None and run.owner.lstrip("@") == load_login(server_url()).person.lstrip("@")
