"""Where a checkout's team keeps its state and its worktrees."""

import contextlib
import os
import shutil
import stat
from pathlib import Path

from teamgraph_core.local.home import home
from teamgraph_core.local.state_files import folder_key
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook.guard.snapshot import folder_of


def team_folder(checkout: Checkout) -> Path:
    """Return the team's folder. No sandbox shows it, only an agent's own part of it."""
    return home() / "teams" / checkout.id


def agent_folder(checkout: Checkout, agent: str) -> Path:
    return team_folder(checkout) / "agents" / agent


def running_lock(checkout: Checkout, agent: str) -> Path:
    """Return the file that is locked by whatever runs the agent's client, so that nothing else does."""
    return agent_folder(checkout, agent) / "running.lock"


def worktree_state(agents_folder: Path, worktree: Path) -> Path:
    """Return the part of an agent's folder that belongs to one run's worktree."""
    return agents_folder / "worktrees" / folder_key(str(worktree))


def worktrees_folder(checkout: Checkout, configured: str | None) -> Path:
    """Return the folder that holds the runs' worktrees, given `workflow.worktree_folder`."""
    return (checkout.root / Path(configured or f"../{checkout.root.name}.worktrees").expanduser()).resolve()


def forget_worktree(checkout: Checkout, worktree: Path) -> None:
    """Delete what the agents' sandboxes and the guard kept for a worktree."""
    for folder in team_folder(checkout).glob("agents/*"):
        remove_store(worktree_state(folder, worktree))
    remove_store(Path(folder_of(str(worktree))))


def remove_store(store: Path) -> None:
    """Delete what a sandbox wrote. An overlay's work folder and Go's modules forbid that even to their owner."""
    for parent, folders, _ in os.walk(store):
        for folder in (Path(parent, name) for name in folders):
            if not folder.is_symlink():
                with contextlib.suppress(OSError):
                    folder.chmod(stat.S_IRWXU)
    shutil.rmtree(store, ignore_errors=True)
