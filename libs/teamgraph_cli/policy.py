"""Putting a checkout's `teamgraph.toml` into force."""

import sys
from typing import Any

from teamgraph_cli import commit_hook
from teamgraph_cli.connection import Connection
from teamgraph_core.errors import Invalid, NotFound
from teamgraph_hook.guard.snapshot import Snapshot


def apply_policy(connection: Connection) -> dict[str, Any]:
    """Returns the project, with every default of its policy filled in. Raises Invalid, naming the key."""
    from teamgraph_contracts.policy.document import Policy

    file = connection.checkout.policy_file
    if not file.is_file():
        raise NotFound(f"There is no {file}. `teamgraph init` writes one.")
    content = connection.checkout.policy()
    try:
        policy = Policy.parse(content)
    except Invalid as error:
        raise Invalid(f"{file}: {error.message.replace('unknown argument', 'unknown key')}") from error
    connection.ensure_project()
    project = connection.call("policy_apply", {"policy": policy.arguments()})
    Snapshot.save(connection.checkout, project)
    if not policy.workflow.required_for_commit:
        commit_hook.remove(connection.checkout)
    elif advice := commit_hook.install(connection.checkout):
        print(advice, file=sys.stderr)
    return project
