"""Putting a checkout's `teamgraph.toml` into force."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teamgraph_cli import commit_hook
from teamgraph_cli.connection import Connection
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import Invalid, NotFound, TeamgraphError
from teamgraph_hook.guard.snapshot import Snapshot


def parse_policy(file: Path, content: Mapping[str, Any]) -> Policy:
    """Raises Invalid, naming the file and the key."""
    try:
        return Policy.parse(content)
    except TeamgraphError as error:
        raise Invalid(f"{file}: {error.message.replace('unknown argument', 'unknown key')}") from error


def apply_policy(connection: Connection) -> dict[str, Any]:
    """Returns the project, with every default of its policy filled in. Raises Invalid, naming the key."""
    file = connection.checkout.policy_file
    if not file.is_file():
        raise NotFound(f"There is no {file}. `teamgraph init` writes one.")
    policy = parse_policy(file, connection.checkout.policy())
    connection.ensure_project()
    project = connection.call("policy_apply", {"policy": policy.arguments()})
    Snapshot.save(connection.checkout, project)
    if not policy.workflow.required_for_commit:
        commit_hook.remove(connection.checkout)
    elif advice := commit_hook.install(connection.checkout):
        print(advice, file=sys.stderr)
    return project
