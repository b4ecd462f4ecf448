"""Adds and removes the worktree itself. Each function finishes what a killed call left."""

import contextlib
import itertools
import os
import shutil
import stat
from pathlib import Path

from teamgraph_cli.runs.repository import git, identity, is_ancestor, resolve
from teamgraph_cli.runs.worktrees.records import WorktreeRecord, common_folder, registry_lock
from teamgraph_core.paths import nfc
from teamgraph_core.workspace.checkout import Checkout, follow_pointer
from teamgraph_core.workspace.git import GitFailed, try_git
from teamgraph_core.workspace.run_worktrees import RunMarker, write_marker


def add_worktree(checkout: Checkout, record: WorktreeRecord, base: str) -> None:
    """Check out the record's branch in its folder, which must not exist. Raises GitFailed or OSError."""
    root, folder = checkout.root, record.folder
    tip = resolve(root, record.ref)
    if tip is None:
        git(root, "update-ref", record.ref, base, "")
    # A landing that failed leaves the branch on the old base, while the run goes on from the new one.
    is_on_old_base = tip is not None and not is_ancestor(root, base, tip)
    start = ("--detach", str(folder), base) if is_on_old_base else (str(folder), record.branch)
    _exclude(checkout, folder)
    with registry_lock(checkout):
        _unregister(checkout, record)
        git(root, "worktree", "add", "--quiet", "--no-checkout", "--lock", "--reason", _lock_reason(record), *start)
    write_marker(folder, RunMarker(record.run, record.key, {}))
    git(folder, "reset", "--quiet", "--hard")
    if is_on_old_base:
        with contextlib.suppress(GitFailed):  # A conflict leaves its markers, as the landing did.
            git(folder, "cherry-pick", "--no-commit", record.ref, variables=identity(folder))
        git(folder, "reset", "--quiet")


def remove_worktree(checkout: Checkout, record: WorktreeRecord) -> None:
    """Delete the folder with all that is in it, and git's record of it. Raises OSError."""
    if record.folder.is_dir() and not record.folder.is_symlink() and not is_anothers(record):
        _delete(record.folder)
    with registry_lock(checkout):
        _unregister(checkout, record)


def set_aside(folder: Path) -> Path:
    """Rename a folder that is in the way, and return its new path."""
    names = (folder.with_name(f"{folder.name}.rescued-{number}") for number in itertools.count(1))
    return folder.rename(next(name for name in names if not os.path.lexists(name)))


def last_head(checkout: Checkout, record: WorktreeRecord) -> str | None:
    """Return the worktree's HEAD, which git still knows after the folder was deleted."""
    names = (git_folder.name for git_folder in _git_folders(checkout, record))
    return next(filter(None, (resolve(checkout.root, f"worktrees/{name}/HEAD") for name in names)), None)


def _lock_reason(record: WorktreeRecord) -> str:
    return f"Teamgraph run {record.key}"


def is_anothers(record: WorktreeRecord) -> bool:
    """Return whether the folder has become a repository or a worktree that this run did not make."""
    pointer = record.folder / ".git"
    git_folder = follow_pointer(record.path, ".git") if pointer.is_file() and pointer.stat().st_size else None
    is_ours = record.is_checked_out or (git_folder and _read(Path(git_folder, "locked")) == _lock_reason(record))
    return not is_ours and (pointer.is_dir() or git_folder is not None)


def _git_folders(checkout: Checkout, record: WorktreeRecord) -> list[Path]:
    """List git's records of the worktree. A half-made one has its lock, and one that was unlocked has its path."""
    return [
        folder
        for folder in (common_folder(checkout) / "worktrees").glob("*")
        if _read(folder / "locked") == _lock_reason(record)
        or (nfc(_read(folder / "gitdir")) == nfc(f"{record.path}/.git") and not is_anothers(record))
    ]


def _unregister(checkout: Checkout, record: WorktreeRecord) -> None:
    # `git worktree prune` would also forget the person's own worktrees on a disk that is not mounted.
    for git_folder in _git_folders(checkout, record):
        _delete(git_folder)


def _exclude(checkout: Checkout, folder: Path) -> None:
    """Keep a worktree that lies inside the checkout out of the checkout's `git status`."""
    if not folder.is_relative_to(checkout.root):
        return
    path = folder.relative_to(checkout.root)
    if try_git(checkout.root, "check-ignore", "--quiet", "--", f"{path}/") is None:
        file = common_folder(checkout) / "info" / "exclude"
        file.parent.mkdir(exist_ok=True)
        parent = "".join(f"\\{each}" if each in "\\*?[" else each for each in str(path.parent))
        with file.open("ab") as opened:
            opened.write(os.fsencode(f"\n/{parent}/run-*/\n"))


def _delete(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except PermissionError:
        # Some tools make their folders read-only, as Go does with its modules.
        for parent, names, _ in os.walk(folder):
            for inner in (Path(parent, name) for name in names):
                if not inner.is_symlink():
                    inner.chmod(stat.S_IRWXU)
        shutil.rmtree(folder)


def _read(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).strip() if file.is_file() else ""
