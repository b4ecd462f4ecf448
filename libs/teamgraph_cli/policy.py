"""Puts a checkout's `teamgraph.toml` into force."""

import os
import sys
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teamgraph_checks.policy import validate_rules
from teamgraph_cli import commit_hook
from teamgraph_cli.calls import as_received
from teamgraph_cli.connection import Connection
from teamgraph_cli.output import printable
from teamgraph_cli.project import POLICY_APPLY, Project, ensure_project
from teamgraph_cli.text import decode
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.commits import COMMITS_CLEAN_UP
from teamgraph_contracts.operations.indexing import CODE_CLEAN_UP
from teamgraph_contracts.operations.projects import PolicyApply
from teamgraph_contracts.policy.document import Policy
from teamgraph_contracts.policy.globs import check_globs, globs_by_key
from teamgraph_core.errors import Invalid, NotFound, TeamgraphError
from teamgraph_core.paths import matches, may_match_below
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook.guard.snapshot import Snapshot

INSTRUCTIONS_FILES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md")
_USUAL_FOLDERS = ("src", "tests", "docs")


def parse_policy(file: Path, content: Mapping[str, Any], *, accepted: bool = False) -> Policy:
    """Validate a policy. Raises Invalid, naming the file and the key."""
    try:
        return check_globs(Policy.parse(content, accepted=accepted))
    except ValueError as error:
        raise Invalid(f"{file}: {error}") from error
    except TeamgraphError as error:
        raise Invalid(f"{file}: {error.message.replace('unknown argument', 'unknown key')}") from error


def parse_with_rules(file: Path, content: Mapping[str, Any]) -> Policy:
    """Validate a policy, and prove its rules' checks too. Raises Invalid, naming the file and each fault's place."""
    policy = parse_policy(file, content)
    try:
        validate_rules(policy)
    except Invalid as error:
        raise Invalid("\n".join(f"{file}: {fault}" for fault in error.message.splitlines())) from error
    return policy


def read_policy(checkout: Checkout) -> Policy:
    """Return the checkout's policy, with its rules proven. Raises NotFound or Invalid."""
    if not checkout.policy_file.is_file():
        raise NotFound(f"There is no {checkout.policy_file}. `teamgraph init` writes one.")
    return parse_with_rules(checkout.policy_file, checkout.policy(decode))


def apply_policy(connection: Connection) -> Project:
    """Apply the policy, and return the project with every default filled in. Raises Invalid, naming the key."""
    checkout = connection.checkout
    policy = read_policy(checkout)
    ensure_project(connection)
    project = connection.call(POLICY_APPLY, PolicyApply(policy=policy))
    Snapshot.save(checkout, as_received(project))
    if not policy.workflow.required_for_commit:
        commit_hook.remove(checkout)
    elif advice := commit_hook.install(checkout):
        print(advice, file=sys.stderr)
    for glob, keys in unmatched_globs(policy, checkout.root).items():
        print(printable(f"The glob {glob!r} matches no file here ({', '.join(keys)})."), file=sys.stderr)
    if policy.project.exclude or "history" in policy.project.model_fields_set:
        _remove_excluded(connection)
    return project


def unmatched_globs(policy: Policy, root: Path) -> dict[str, list[str]]:
    """Return each glob that matches no file, and so may be misspelt, with the keys that hold it.

    Files that git ignores count as matches, and so do hand-off files and instructions that are yet to be written.
    A role may be given one of the usual folders before its first file is there, as `init --team` does.
    """
    expected = [*INSTRUCTIONS_FILES, *(f"{role.handoff}/report.md" for role in policy.roles.values() if role.handoff)]
    unmatched = defaultdict(list)
    for key, globs in globs_by_key(policy):
        for glob in (each.removeprefix("!") for each in globs):
            if not (glob in _USUAL_FOLDERS and key.endswith((".create", ".modify", ".delete"))):
                unmatched[glob].append(key)
    for glob in [glob for glob in unmatched if "*" not in glob and any(matches(path, glob) for path in expected)]:
        del unmatched[glob]
    for folder, subfolders, names in os.walk(root):
        prefix = "".join(f"{name}/" for name in Path(folder).relative_to(root).parts)
        for glob in [glob for glob in unmatched if may_match_below(prefix, glob)]:
            if any(matches(prefix + name, glob) for name in names):
                del unmatched[glob]
        subfolders[:] = [name for name in subfolders if any(may_match_below(prefix + name, glob) for glob in unmatched)]
    return dict(unmatched)


def _remove_excluded(connection: Connection) -> None:
    """Take out at once what memory may no longer hold. The policy is in force, so a failure is only a notice."""
    try:
        connection.call(CODE_CLEAN_UP, NoArguments())
        connection.call(COMMITS_CLEAN_UP, NoArguments())
    except TeamgraphError as error:
        print(printable(f"Excluded files stay indexed until `teamgraph index` runs: {error.message}"), file=sys.stderr)
