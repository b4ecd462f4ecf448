"""Removes the lock files that git leaves behind when it is killed, or the machine loses power."""

import contextlib
import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from teamgraph_core.local.state_files import file_stamp

_LOCKS = ("*.lock", "worktrees/*/*.lock", "refs/**/*.lock", "reftable/*.lock")
_PROCESSES = Path("/proc")
_PATIENCE_S = 10.0
_POLL_S = 0.25
"""Longer than an editor's git library, which is no process named git, holds a lock."""


def remove_stale_locks(git_folder: Path, worktrees: Sequence[Path], since_ns: int) -> bool:
    """Remove the locks made since then, once no git works in the repository. Return whether none is left."""
    deadline = time.monotonic() + _PATIENCE_S
    while locks := _locks_since(git_folder, since_ns):
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_S)
        if not _is_git_running([git_folder, *worktrees]):
            for lock, stamp in locks.items():
                if file_stamp(lock) == stamp:
                    lock.unlink(missing_ok=True)
    return True


def _locks_since(git_folder: Path, since_ns: int) -> dict[Path, str]:
    locks = {}
    for lock in (lock for pattern in _LOCKS for lock in git_folder.glob(pattern)):
        with contextlib.suppress(FileNotFoundError):
            if lock.stat().st_mtime_ns >= since_ns:
                locks[lock] = file_stamp(lock)
    return locks


def _is_git_running(folders: Sequence[Path]) -> bool:
    if not _PROCESSES.is_dir():
        # Without /proc, as on macOS, a git that works anywhere counts.
        listed = subprocess.run(["ps", "-Ao", "comm="], capture_output=True, check=False)
        return listed.returncode != 0 or any(Path(os.fsdecode(name)).name == "git" for name in listed.stdout.split())
    for process in _PROCESSES.glob("[0-9]*"):
        with contextlib.suppress(OSError):
            is_git = (process / "comm").read_bytes() == b"git\n"
            if is_git and any(map((process / "cwd").readlink().is_relative_to, folders)):
                return True
    return False
