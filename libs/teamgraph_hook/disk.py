"""Looks at a working tree as it is now: what differs from HEAD, and whether a file is the one that was indexed."""

import hashlib
import os
import stat

from teamgraph_core.indexing.limits import MAX_FILE_BYTES
from teamgraph_core.local.state_files import read_state, write_state
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_core.workspace.git import without_repository_variables
from teamgraph_hook.records import State

_STATUS = ("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames")
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}
"""By the first letter of a line of `git status --porcelain=v2`."""
_SHA1_DIGITS = 40
_LARGEST_HASHED = 2 * MAX_FILE_BYTES
"""No larger file is indexed, whatever its line ends."""


def snapshot(checkout: Checkout) -> State:
    """Return HEAD, and a stamp for each file that differs from it. Empty where git cannot say."""
    if checkout.git_folder is None:
        return {}
    head, stamps = "", {}
    for line in _git(checkout, *_STATUS, "--untracked-files=all", "--ignore-submodules=all").split("\0"):
        if line.startswith("# branch.oid "):
            head = line.rpartition(" ")[2]
        # A line that ends in a slash is a repository or a worktree inside this one.
        elif line[:1] in _FIELDS_BEFORE_PATH and not line.endswith("/"):
            path = line.split(" ", _FIELDS_BEFORE_PATH[line[0]])[-1]
            stamps[path] = _stamp(os.path.join(checkout.folder, path))
    return {"head": head, "stamps": stamps} if head else {}


def changed_between(before: State, after: State) -> list[str] | None:
    """List the paths that changed between two snapshots. None means that any may have."""
    if not before.get("head") or before["head"] != after.get("head"):
        return None
    return sorted({path for path, _ in before["stamps"].items() ^ after["stamps"].items()})


def last_indexed(sessions: str, checkout: Checkout) -> State:
    """Return the snapshot from just before the checkout was last indexed.

    Its `tracked` is the commit that the index then held of the tracked branch, and `failed` marks a run that failed.
    """
    return read_state(_indexed_file(sessions, checkout))


def remember_indexed(sessions: str, checkout: Checkout, indexed: State) -> None:
    write_state(_indexed_file(sessions, checkout), indexed)


def holds(checkout: Checkout, path: str, blob: str | None) -> bool:
    """Return whether the checkout has a file at that path with that git blob id. Without an id, any content will do."""
    file = os.path.join(checkout.folder, path)
    try:
        status = os.lstat(file)
        if not stat.S_ISREG(status.st_mode):
            return False
        if not blob:
            return True
        if status.st_size > _LARGEST_HASHED:
            return False
        # What git stores may differ from the bytes on disk, as it does when git converts line ends.
        return _blob_id(file, len(blob)) == blob or _git(checkout, "hash-object", "--", path).strip() == blob
    except OSError:
        return False


def _blob_id(file: str, digits: int) -> str:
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


def _git(checkout: Checkout, *arguments: str) -> str:
    """Return what git prints, or nothing if it fails. Importing `subprocess` would take longer than git does."""
    command = ["git", "--no-optional-locks", "-C", checkout.folder, *arguments]
    reading, writing = os.pipe()
    streams = [
        (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_DUP2, writing, 1),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    with open(reading, "rb") as output:
        try:
            pid = os.posix_spawnp("git", command, without_repository_variables(), file_actions=streams)
        except OSError:
            return ""
        finally:
            os.close(writing)
        printed = output.read()
    return os.fsdecode(printed) if os.waitpid(pid, 0)[1] == 0 else ""
