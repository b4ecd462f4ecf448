"""Has `teamgraph run advance` and `run land` done by a child process, which a budget or Ctrl-C can end at any time."""

import json
import subprocess
from functools import partial
from pathlib import Path

from teamgraph_cli.installation import TEAMGRAPH
from teamgraph_cli.work.context import WorkContext
from teamgraph_cli.work.process import SupervisedProcess
from teamgraph_contracts.operations.workflow import Run
from teamgraph_runtime.decoding import decode

_POLL_S = 0.1


def has_job(run: Run) -> bool:
    """Return whether `run advance` has something to do. It also makes a worktree again that was deleted."""
    is_deleted = run.status == "running" and run.worktree is not None and not Path(run.worktree, ".git").exists()
    return run.job is not None or is_deleted


def run_subcommand(context: WorkContext, action: str, run_id: int) -> str | None:
    """Return the command's error, or None. Raises Stop."""
    sandbox = [] if context.options.sandbox else ["--no-sandbox"]
    command = ["env", "-u", "TEAMGRAPH_AGENT", *TEAMGRAPH, "run", action, str(run_id), "--json", *sandbox]
    with SupervisedProcess(partial(subprocess.Popen, cwd=context.checkout.root), command) as process:
        while process.status is None:
            if stop := context.reason_to_stop():
                raise stop
            context.interrupted.wait(_POLL_S)
        if process.status == 0:
            return None
        output, errors = process.read()
    try:
        reply = json.loads(b"\n".join(output))
        refusal = reply.get("error") or next(iter(reply.get("refused", [])), None)
        return str(refusal["message"] if refusal else reply.get("note") or reply["landings"][0]["summary"])
    except (ValueError, LookupError):
        return f"`teamgraph run {action}` exited with {process.status}: {decode(b' '.join(errors[-3:]))}"
