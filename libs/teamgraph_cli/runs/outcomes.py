"""What came of an action on a run once its jobs were done. The bridge uses this, so it loads no pydantic."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, cast

from teamgraph_cli import background_jobs
from teamgraph_cli.team import rpc
from teamgraph_core.client.http import Client
from teamgraph_core.client.runs import Run, RunEvent, Runs, show_run
from teamgraph_core.errors import Conflict, TeamgraphError
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook.guard.sandbox import in_sandbox

WAIT_S = 45.0
"""Agent clients give up on a tool call after about a minute."""
JOB_DESCRIPTIONS = {
    "prepare": "make its worktree",
    "verify": "run its commands and the gate",
    "commit": "commit it",
    "shelve": "put its work on its branch",
}
_SETBACKS = ("failed", "outdated", "blocked")
_SUMMARY_KEYS = (
    *("id", "title", "workflow", "status", "owner", "updated", "step", "waiting_for", "problem", "commit"),
    *("branch", "base_branch", "worktree", "ports", "job", "to_verify", "ready_to_land", "landed"),
)


class Outcome(NamedTuple):
    reply: Runs
    failed: bool = False
    """The run went back or was blocked. The reply's note says why."""

    def reply_or_raise(self) -> Runs:
        """Raise Conflict for a failure, so that no program or model takes it for a success."""
        if self.failed:
            raise Conflict(self.reply["note"])
        return self.reply


def is_action(arguments: Mapping[str, Any]) -> bool:
    return arguments.get("action") in ("start", "complete", "cancel")


def wait_for(client: Client, checkout: Checkout, run: Run) -> Outcome:
    """Have the jobs that an action made due done by another process, and wait a while for what comes of them."""
    try:
        advance_elsewhere(checkout, run["id"], WAIT_S)
    except TeamgraphError as error:
        return read_outcome(client, run, error.message)
    return read_outcome(client, run)


def advance_elsewhere(checkout: Checkout, run_id: int, wait_s: float) -> bool:
    """Start `teamgraph run advance` outside any sandbox, and return whether it ended in time. Raises its error."""
    if not in_sandbox():
        return background_jobs.advance_detached(checkout, run_id, wait_s)
    answer = rpc.call("advance", run=run_id, wait_s=wait_s)
    if answer.get("problem"):
        raise TeamgraphError(answer["problem"])
    return bool(answer["done"])


def resume(client: Client, checkout: Checkout, run_id: object) -> None:
    """Take up a job that a crash cut off, without waiting for it. A run on another machine is left alone."""
    if not isinstance(run_id, int):
        return
    with contextlib.suppress(TeamgraphError, OSError):
        if "job" not in (run := show_run(client, run_id)) or background_jobs.is_advancing(checkout, run_id):
            return
        # Without a worktree there is only `verify`, for which the broker refuses any checkout but the right one.
        is_here = Path(run["worktree"]).is_dir() if "worktree" in run else run["job"] == "verify"
        if is_here or background_jobs.lock_file(checkout, run_id).exists():
            advance_elsewhere(checkout, run_id, 0)


def read_outcome(client: Client, before: Run, problem: str = "") -> Outcome:
    """Return what has come of a run since it was in this state. `problem` is why its jobs could not be done."""
    return outcome_since(show_run(client, before["id"]), before.get("last_event", 0), problem)


def outcome_since(run: Run, last_event: int, problem: str = "") -> Outcome:
    """Sum up what has happened to a run after the event of that number."""
    events = [event for event in run.get("history", []) if event.get("number", 0) > last_event]
    reply = Runs(runs=[cast(Run, {key: value for key, value in run.items() if key in _SUMMARY_KEYS})])
    if setbacks := [event for event in events if event["what"] in _SETBACKS]:
        reply["note"] = _describe_setbacks(run, setbacks)
        return Outcome(reply, failed=True)
    if job := run.get("job"):
        waits = f"Run {run['id']} waits for Teamgraph to {JOB_DESCRIPTIONS.get(job, job)}"
        if problem:
            reply["note"] = f"{waits}, which could not be done. {problem}"
            return Outcome(reply, failed=True)
        reply["pending"] = f"{waits}, which is under way. Change no file meanwhile. If it fails, mail will follow."
    elif problem:
        reply["note"] = problem
        return Outcome(reply, failed=True)
    elif notes := [event["note"] for event in events if event["what"] == "verified" and "note" in event]:
        reply["note"] = f"Teamgraph ran: {'; '.join(notes)}."
    return Outcome(reply)


def _describe_setbacks(run: Run, setbacks: list[RunEvent]) -> str:
    state = "blocked until a person decides" if run["status"] == "blocked" else f"back at {run.get('step')}"
    reasons = "\n".join(event.get("note", "") for event in setbacks)
    lines = [f"Run {run['id']} is {state}: {reasons}"]
    if run["status"] == "blocked":
        # Only a failed set-up blocks a run by itself, and its event has no output.
        setups = run.get("evidence", [])[-1:] if len(setbacks) == 1 else []
        lines += [each.get("tail", "") for each in setups if each["outcome"] != "passed"]
        lines.append(f"`teamgraph run unblock {run['id']}` lets it go on.")
    return "\n".join(filter(None, lines))
