"""Keeps what was built from earlier content from standing in for the content that is being tested."""

import os
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from teamgraph_core.workspace.git import run_git

_RENAME_DELAY_S = 1.0
"""An editor renames the file that it has written within this time, which leaves no room for a build."""


def discard_stale(folder: Path, since: datetime | None) -> dict[str, str]:
    """Make tools build again from the files as they are, and return the variables to run them with.

    `since` is when the work began. Only ignored bytecode is deleted, and no file's content changes.
    """
    listed = run_git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split(b"\0")
    files = {folder / os.fsdecode(name) for name in listed if name}
    if since:
        _touch_backdated(files, since.timestamp())
    # Python takes bytecode for current if the source has the same size and was written in the same second.
    bytecode = _bytecode_beside(file for file in files if file.suffix == ".py")
    for file in bytecode - files:
        file.unlink(missing_ok=True)
    # Bytecode that git does not ignore is part of the content, so it stays, and Python is sent to look elsewhere.
    return {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONPYCACHEPREFIX": os.devnull if bytecode & files else ""}


def _touch_backdated(files: Iterable[Path], since: float) -> None:
    """Give the present time to each file that was put in place with an old one, which make and cargo would skip."""
    for file in files:
        try:
            status = file.lstat()
            if status.st_ctime > max(since, status.st_mtime + _RENAME_DELAY_S) and _is_direct(file):
                os.utime(file)
        except (FileNotFoundError, NotADirectoryError):
            continue


def _bytecode_beside(sources: Iterable[Path]) -> set[Path]:
    caches = {source.parent / "__pycache__" for source in sources}
    return {file for cache in caches if _is_direct(cache) for file in cache.glob("*.pyc")}


def _is_direct(path: Path) -> bool:
    """Return whether no link leads there. This runs outside the sandbox, and an agent's link may lead anywhere."""
    return os.path.realpath(path) == str(path)
