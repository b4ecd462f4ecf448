"""Putting a checkout's `teamgraph.toml` into force."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teamgraph_cli import commit_hook
from teamgraph_cli.connection import Connection
from teamgraph_cli.output import printable
from teamgraph_cli.unmatched_globs import unmatched_globs
from teamgraph_contracts.policy.document import Policy
from teamgraph_contracts.policy.globs import check_globs
from teamgraph_core.errors import Invalid, NotFound, TeamgraphError
from teamgraph_hook.guard.snapshot import Snapshot


def parse_policy(file: Path, content: Mapping[str, Any]) -> Policy:
    """Raises Invalid, naming the file and the key."""
    try:
        return check_globs(Policy.parse(content))
    except ValueError as error:
        raise Invalid(f"{file}: {error}") from error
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
    for glob, keys in unmatched_globs(policy, connection.checkout.root).items():
        print(printable(f"The glob {glob!r} matches no file here ({', '.join(keys)})."), file=sys.stderr)
    if policy.project.exclude:
        _remove_excluded(connection)
    return project


def _remove_excluded(connection: Connection) -> None:
    """Take excluded files out of the index at once. The policy is in force already, so a failure is only a notice."""
    try:
        connection.call("code_clean_up", {})
    except TeamgraphError as error:
        print(printable(f"Excluded files stay indexed until `teamgraph index` runs: {error.message}"), file=sys.stderr)
