"""Runs a command as the validator would: in its role's sandbox, where most of a worktree is read-only."""

import contextlib
import tempfile
from collections.abc import Mapping
from pathlib import Path

from teamgraph_checks.command_runner import CommandResult, command_environment, run_command
from teamgraph_cli.runs.command_sandbox import without_secrets
from teamgraph_cli.team.folders import forget_worktree, remove_store, team_folder
from teamgraph_cli.team.sandbox import Sandbox
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.client.credentials import server_url
from teamgraph_core.client.http import Client
from teamgraph_core.local.home import private_folder
from teamgraph_core.workspace.checkout import Checkout, find_checkout
from teamgraph_hook.guard.snapshot import Snapshot

_VALIDATING_STEP = "tests"


def validator_role(policy: Policy) -> str | None:
    """Return the role that a workflow asks to run the tests, if the policy declares one."""
    workflow = policy.workflow
    steps = (step for name in (workflow.default, *workflow.names) for step in workflow.steps_of(name))
    roles = (role for step in steps if step.name == _VALIDATING_STEP for role in step.roles)
    return next((role for role in roles if role in policy.roles), None)


def run_as(
    role: str, line: str, checkout: Checkout, worktree: Path, policy: Policy, variables: Mapping[str, str]
) -> CommandResult:
    """Run a shell line in the sandbox that the role has for a worktree. It needs no server, and is given no token."""
    snapshot = Snapshot.of(find_checkout(worktree), policy.model_dump(mode="json", exclude_none=True))
    with contextlib.ExitStack() as cleanup:
        store = Path(tempfile.mkdtemp(dir=private_folder(team_folder(checkout))))
        cleanup.callback(remove_store, store)
        cleanup.callback(forget_worktree, checkout, worktree)
        nobody = Client(server_url(), "", project="")
        sandbox = Sandbox(
            checkout, snapshot, snapshot.matrix.roles[role], agent=role, api=nobody, client=None, folder=store
        )
        environment = sandbox.environment(without_secrets(command_environment())) | dict(variables)
        wrapper = sandbox.command([], worktree)
        return run_command(line, worktree, policy.project.command_timeout_s, wrapper=wrapper, environment=environment)
