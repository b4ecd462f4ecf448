"""Compares a working tree with what was indexed."""

import os
import stat
import time
from typing import TypedDict, cast

from teamgraph_core.indexing.limits import MAX_FILE_BYTES
from teamgraph_core.local.state_files import read_state, write_state
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_core.workspace.git import try_git

_STATUS = ("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames")
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}
"""By the first letter of a line of `git status --porcelain=v2`."""
_SHA1_DIGITS = 40
_MAX_HASHED_BYTES = 2 * MAX_FILE_BYTES
"""No larger file is indexed, whatever its line ends."""
_FILE_CLOCK_LAG_S = 0.02
"""The kernel stamps files from a coarse clock, which runs a tick behind."""


class Snapshot(TypedDict, total=False):
    """A working tree at one time. It is empty where git cannot describe the tree. The keys are stored names."""

    time: float
    head: str
    stamps: dict[str, str]
    """The size and times of each file that differs from HEAD."""
    tracked: str
    """After an index run: the commit of the tracked branch that the index held."""
    failed: bool
    """Marks an index run that failed."""


def snapshot(checkout: Checkout) -> Snapshot:
    if checkout.git_folder is None:
        return {}
    started, head, stamps = time.time(), "", {}
    status = try_git(checkout.folder, *_STATUS, "--untracked-files=all", "--ignore-submodules=all") or ""
    for line in status.split("\0"):
        if line.startswith("# branch.oid "):
            head = line.rpartition(" ")[2]
        # A line that ends in a slash is a repository or a worktree inside this one.
        elif line[:1] in _FIELDS_BEFORE_PATH and not line.endswith("/"):
            path = line.split(" ", _FIELDS_BEFORE_PATH[line[0]])[-1]
            stamps[path] = _stamp(os.path.join(checkout.folder, path))
    return {"time": started, "head": head, "stamps": stamps} if head else {}


def changed_between(before: Snapshot, after: Snapshot) -> list[str] | None:
    """Return the paths that changed between two snapshots, or None if any may have."""
    if not before.get("head") or before["head"] != after.get("head"):
        return None
    return sorted({path for path, _ in before["stamps"].items() ^ after["stamps"].items()})


def last_indexed(sessions: str, checkout: Checkout) -> Snapshot:
    """Return the snapshot from just before the checkout was last indexed."""
    return cast(Snapshot, read_state(_indexed_file(sessions, checkout)))


def remember_indexed(sessions: str, checkout: Checkout, indexed: Snapshot) -> None:
    write_state(_indexed_file(sessions, checkout), dict(indexed))


def modified_since(checkout: Checkout, path: str, since: float) -> bool:
    """Return whether a file may have been written or removed since that time. A removal shows in its folder."""
    try:
        return os.lstat(os.path.join(checkout.folder, path)).st_ctime >= since - _FILE_CLOCK_LAG_S
    except OSError:
        return not path or modified_since(checkout, os.path.dirname(path), since)


def holds(checkout: Checkout, path: str, blob: str | None) -> bool:
    """Return whether the checkout has a file at that path with that git blob id. Without an id, any content will do."""
    file = os.path.join(checkout.folder, path)
    try:
        status = os.lstat(file)
        if not stat.S_ISREG(status.st_mode):
            return False
        if not blob:
            return True
        if status.st_size > _MAX_HASHED_BYTES:
            return False
        if _blob_id(file, len(blob)) == blob:
            return True
    except OSError:
        return False
    # What git stores may differ from the bytes on disk, as it does when git converts line ends.
    return try_git(checkout.folder, "hash-object", "--", path) == f"{blob}\n"


def _blob_id(file: str, digits: int) -> str:
    import hashlib  # Late, because it takes a tenth of a hook's time, and only a prompt's hits need it.

    with open(file, "rb") as opened:
        data = opened.read()
    return hashlib.new("sha1" if digits == _SHA1_DIGITS else "sha256", b"blob %d\0" % len(data) + data).hexdigest()


def _stamp(file: str) -> str:
    try:
        status = os.lstat(file)
    except OSError:
        return ""
    return f"{status.st_size}@{status.st_mtime_ns}@{status.st_ctime_ns}"


def _indexed_file(sessions: str, checkout: Checkout) -> str:
    return f"{sessions}/indexed/{checkout.id}.json"
