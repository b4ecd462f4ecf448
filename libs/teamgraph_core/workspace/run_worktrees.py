"""The marker that makes a linked worktree a run's. It lies in the worktree's git folder, where no agent may write."""

import os
from typing import NamedTuple

from teamgraph_core.local.home import AnyPath
from teamgraph_core.local.state_files import names_in, read_state, write_state
from teamgraph_core.workspace.checkout import find_checkout

_FILE = "teamgraph-run.json"


class RunMarker(NamedTuple):
    run: int
    key: str
    """Tells the run from others of the same id: those of another project, or from before a reset."""
    baseline: dict[str, str]
    """Fingerprints of the files that Teamgraph copied in or that set-up wrote. Left so, they are no change."""
    approved_tree: str = ""
    """The tree that Teamgraph is committing, while git's hooks run."""
    commit: str = ""
    """The last commit that Teamgraph made here, which has passed the hooks."""


def read_marker(folder: AnyPath) -> RunMarker | None:
    """Return the marker of the worktree that holds a folder, or None if that is no run's."""
    git_folder = find_checkout(folder).git_folder
    state = read_state(f"{git_folder}/{_FILE}") if git_folder else {}
    return RunMarker(**state) if state.keys() == set(RunMarker._fields) else None


def marker_files(common_git_folder: str) -> list[str]:
    """Return the marker of each of a repository's runs."""
    records = f"{common_git_folder}/worktrees"
    return [file for name in names_in(records) if os.path.exists(file := f"{records}/{name}/{_FILE}")]


def write_marker(folder: AnyPath, marker: RunMarker) -> None:
    git_folder = find_checkout(folder).git_folder
    if git_folder is None:
        raise FileNotFoundError(f"{folder} is no git worktree")
    write_state(f"{git_folder}/{_FILE}", marker._asdict())
