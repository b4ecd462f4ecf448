"""Checks that runs can move: that their jobs are being done, and that `[commands]` pass in a fresh worktree."""

import textwrap
from collections.abc import Callable, Iterator

from teamgraph_cli.background_jobs import is_advancing
from teamgraph_cli.calls import call
from teamgraph_cli.discovery.tables import declared_commands
from teamgraph_cli.discovery.trial import try_commands
from teamgraph_cli.doctor.findings import Finding
from teamgraph_cli.policy import read_policy
from teamgraph_contracts.operations.workflow import WORKFLOW, RunJob, WorkflowCall
from teamgraph_core.client.http import Client
from teamgraph_core.errors import Forbidden, TeamgraphError
from teamgraph_core.workspace.checkout import POLICY_FILE, Checkout

_AWAITED: dict[RunJob, str] = {
    "prepare": "its worktree to be made",
    "verify": "its commands to be run",
    "commit": "its change to be committed",
    "shelve": "its work to be put on its branch",
}


def check_jobs(checkout: Checkout, client: Client) -> Iterator[Finding]:
    """Name each run whose job is due while no process on this machine does it."""
    try:
        runs = call(client, WORKFLOW, WorkflowCall()).runs
    except Forbidden:
        return  # The caller's role has no part in workflows.
    except TeamgraphError as error:
        yield Finding("runs", "failed", error.message)
        return
    for run in runs:
        if run.job and not is_advancing(checkout, run.id):
            detail = f"run {run.id} ({run.title}) waits for {_AWAITED[run.job]}, and nothing here is doing that"
            yield Finding(
                "runs", "warning", detail, f"Run `teamgraph run advance {run.id}`. It says what is in the way."
            )


def check_commands(checkout: Checkout, announce: Callable[[str], None]) -> Iterator[Finding]:
    """Try the commands that the policy file states, whether or not it is in force yet. This needs no server."""
    try:
        policy = read_policy(checkout)
        if not (commands := declared_commands(policy)):
            fix = f'Add `test = "..."` to [commands] in {POLICY_FILE}.'
            yield Finding("commands", "warning", "there are none, so runs are not tested", fix)
            return
        for attempt in try_commands(checkout, policy, commands, announce):
            detail = f"{attempt.summary}\n{textwrap.indent(attempt.tail, '│ ')}".strip()
            name, fix = attempt.command.name, "\n".join(attempt.advice)
            yield Finding(name, "failed" if not attempt.passed else "warning" if fix else "ok", detail, fix)
    except TeamgraphError as error:
        yield Finding("commands", "failed", error.message)
