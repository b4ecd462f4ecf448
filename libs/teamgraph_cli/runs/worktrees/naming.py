"""Chooses a run's folder and branch: the usual ones, with a number added if either is taken."""

import itertools
import os
from pathlib import Path

from teamgraph_cli.runs.repository import git
from teamgraph_cli.runs.worktrees.records import all_records, common_folder
from teamgraph_cli.team.folders import worktrees_folder
from teamgraph_core.errors import Invalid
from teamgraph_core.permissions.paths import is_within, normalize
from teamgraph_core.workspace.checkout import Checkout


def parent_folder(checkout: Checkout, setting: str | None) -> Path:
    """Make and return the folder for worktrees, given `workflow.worktree_folder`. Raises Invalid or OSError."""
    folder = worktrees_folder(checkout, setting)
    if folder == checkout.root or folder.is_relative_to(common_folder(checkout)):
        raise Invalid(
            f"workflow.worktree_folder: {setting!r} is the checkout itself, or lies in its git folder. "
            "Name a folder beside the checkout, such as '../worktrees'."
        )
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def free_names(checkout: Checkout, folder: Path, branch: str) -> tuple[Path, str]:
    """Return a folder and a branch that nothing has. The caller holds the registry's lock."""
    records = all_records(checkout)
    local = git(checkout.root, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").splitlines()
    # A branch of that name on a remote is an earlier run's pull request.
    remote = git(checkout.root, "for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes").splitlines()
    branches = [*local, *remote, *(record.branch for record in records)]
    if any(name != branch and is_within(branch, name) for name in branches):
        branch = branch.replace("/", "-")  # Git cannot have both `teamgraph` and `teamgraph/run-1`.
    listed = git(checkout.root, "worktree", "list", "--porcelain").splitlines()
    folders = {normalize(line.removeprefix("worktree ")) for line in listed}
    folders |= {normalize(record.path) for record in records}
    for number in itertools.count(1):
        suffix = f"-{number}" if number > 1 else ""
        path, name = f"{folder}{suffix}", f"{branch}{suffix}"
        is_folder_taken = os.path.lexists(path) or normalize(path) in folders
        if not is_folder_taken and not any(is_within(other, name) for other in branches):
            break
    return Path(path), name
