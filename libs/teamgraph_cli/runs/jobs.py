"""Does the jobs that are due for a run. It may be killed at any point, and called again."""

import contextlib
import math
from collections.abc import Callable, Iterator

from teamgraph_cli.background_jobs import is_advancing, lock_file
from teamgraph_cli.runs.cleanup import shelve
from teamgraph_cli.runs.committing import commit
from teamgraph_cli.runs.context import JobContext, Progress, silent
from teamgraph_cli.runs.preparing import prepare, restore_if_deleted
from teamgraph_cli.runs.verification import verify_due
from teamgraph_contracts.operations.workflow import Run, RunJob
from teamgraph_core.errors import Conflict
from teamgraph_core.local.locks import locked
from teamgraph_core.workspace.checkout import Checkout

_JOBS: dict[RunJob, Callable[[JobContext, Run], None]] = {
    "prepare": prepare,
    "verify": verify_due,
    "commit": commit,
    "shelve": shelve,
}
"""Each function does its job and reports the result to the broker."""
_MAX_JOBS = 20
"""Far more than follow one another without an agent's turn."""


def advance(checkout: Checkout, run_id: int, *, sandbox: bool = True, progress: Progress = silent) -> Run:
    """Do the run's due jobs until none is left, and return the run. Raises a TeamgraphError."""
    context = JobContext.open(checkout, sandbox=sandbox, progress=progress)
    with run_lock(checkout, run_id, progress):
        return do_due_jobs(context, run_id)


@contextlib.contextmanager
def run_lock(checkout: Checkout, run_id: int, progress: Progress = silent) -> Iterator[None]:
    """Wait for the run's lock and hold it. It is released when the process dies."""
    if is_advancing(checkout, run_id):
        progress(f"Another process is working on run {run_id}. Waiting for it.")
    with locked(lock_file(checkout, run_id), math.inf):
        yield


def do_due_jobs(context: JobContext, run_id: int) -> Run:
    """Do what `advance` does, for a caller that holds the run's lock."""
    run = context.show(run_id)
    restore_if_deleted(context, run)
    for _ in range(_MAX_JOBS):
        if run.job is None:
            return run
        try:
            _JOBS[run.job](context, run)
        except Conflict:
            # The run may have been cancelled during the job, and then another is due.
            if context.show(run_id).job == run.job:
                raise
        run = context.show(run_id)
    raise Conflict(
        f"The files of run {run_id} keep changing. When they are still, run `teamgraph run advance {run_id}`."
    )
