"""Fingerprints of a checkout's files, which a workflow's approvals are bound to.

They are git's own object ids, so those of the working tree can be compared with those of a commit. Taking them
writes nothing to `.git`, which is read-only in the sandbox.
"""

import os
import stat
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NotRequired, TypedDict

from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_core.workspace.git import GitFailed, commit_index, run_git
from teamgraph_core.workspace.git_drivers import without_drivers
from teamgraph_core.workspace.run_worktrees import read_marker

Fingerprints = dict[str, str]

DELETED = "deleted"
_REGULAR_FILE, _EXECUTABLE, _SYMLINK, _GITLINK = "100644", "100755", "120000", "160000"
_HASH_BATCH_SIZE = 200


class Content(TypedDict):
    """The `content` argument of `workflow` and `commit_check`."""

    base: str
    head: str
    files: Fingerprints
    documents: Fingerprints
    committed: NotRequired[Fingerprints]


def fingerprint_checkout(
    root: Path, base: str | None = None, documents: Iterable[str] = (), commit: Literal["index", "head"] | None = None
) -> Content:
    """Fingerprint the documents, and the changes since `base` (or HEAD) in the working tree and in `commit`.

    Clients send the result, and a broker that sees the checkout calls this too, to verify it.
    """
    head_id = head(root)
    base = base or head_id
    content = Content(
        base=base,
        head=head_id,
        files=_with_utf8_paths(working_changes(root, base)),
        documents=_with_utf8_paths(fingerprints(root, documents)),
    )
    if commit == "index":
        content["committed"] = staged_changes(root, base)
    elif commit == "head":
        changes = _diff(root, "diff-tree", "-r", base, head_id)
        content["committed"] = _with_utf8_paths({path: new for path, (_, new) in changes.items()})
    return content


def head(root: Path) -> str:
    """Return the id of HEAD, or of the empty tree before the first commit."""
    try:
        return _git(root, "rev-parse", "--verify", "HEAD").strip()
    except GitFailed:
        _git(root, "rev-parse", "--git-dir")  # Raises outside a repository.
        return _git(root, "hash-object", "-t", "tree", "--stdin").strip()


def working_changes(root: Path, base: str) -> Fingerprints:
    """Return every file that differs from the base, staged or not, and every new one that git does not ignore.

    In a run's worktree, the files that are as its preparation left them are not among these.
    """
    candidates = _diff(root, "diff-index", base)
    untracked = _git(root, "ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]
    modes = {path: new.partition(" ")[0] for path, (_, new) in candidates.items()}
    found = fingerprints(root, [*candidates, *(path.rstrip("/") for path in untracked)], modes)
    # Git lists any file whose time has changed, since it may not refresh its index.
    changed = {path: current for path, current in found.items() if current != candidates.get(path, [DELETED])[0]}
    baseline = marker.baseline if (marker := read_marker(root)) else {}
    return {path: current for path, current in changed.items() if current != baseline.get(path)}


def staged_changes(root: Path, base: str) -> Fingerprints:
    """Return how the index being committed differs from the base, with paths that JSON can carry."""
    index = commit_index(root, find_checkout(root).git_folder)
    changes = _diff(root, "diff-index", "--cached", base, variables=index)
    return _with_utf8_paths({path: new for path, (_, new) in changes.items()})


def fingerprints(root: Path, paths: Iterable[str], known_modes: Mapping[str, str] | None = None) -> Fingerprints:
    """Return the fingerprint that each path would have if it were staged. `known_modes` are git's, and win."""
    found: Fingerprints = {}
    modes: dict[str, str] = {}
    for path in paths:
        file = root / path
        if file.is_symlink():
            target = os.readlink(os.fsencode(file))  # A Path would drop the `./` or the last slash that git keeps.
            found[path] = f"{_SYMLINK} {_git(root, 'hash-object', '--stdin', stdin=target).strip()}"
        elif file.is_file():
            mode = (known_modes or {}).get(path)
            on_disk = _EXECUTABLE if file.stat().st_mode & stat.S_IXUSR else _REGULAR_FILE
            modes[path] = mode if mode in (_REGULAR_FILE, _EXECUTABLE) else on_disk
        elif file.is_dir() and (file / ".git").exists():
            found[path] = f"{_GITLINK} {head(file)}"
        else:
            found[path] = DELETED
    return found | {path: f"{modes[path]} {object_id}" for path, object_id in hash_files(root, list(modes)).items()}


def hash_files(root: Path, files: Sequence[str], *, store: bool = False) -> dict[str, str]:
    """Return the object id of each regular file. With `store`, git also keeps its content."""
    object_ids: list[str] = []
    for start in range(0, len(files), _HASH_BATCH_SIZE):
        batch = files[start : start + _HASH_BATCH_SIZE]
        object_ids += _git(root, "hash-object", *(["-w"] if store else []), "--", *batch).split()
    return dict(zip(files, object_ids, strict=True))


def _diff(
    root: Path, command: str, *arguments: str, variables: Mapping[str, str] | None = None
) -> dict[str, tuple[str, str]]:
    """Return each changed path's old and new fingerprint."""
    options = ("--raw", "-z", "--no-renames", "--ignore-submodules=dirty")
    fields = _git(root, command, *options, *arguments, "--", variables=variables).split("\0")
    changes = {}
    for summary, path in zip(fields[:-1:2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = summary.removeprefix(":").split()
        changes[path] = (_fingerprint(old_mode, old_id), _fingerprint(new_mode, new_id))
    return changes


def _fingerprint(mode: str, object_id: str) -> str:
    return DELETED if mode == "000000" else f"{mode} {object_id}"


def _with_utf8_paths(found: Fingerprints) -> Fingerprints:
    # JSON cannot carry a file name that is not UTF-8.
    return {os.fsencode(path).decode(errors="backslashreplace"): value for path, value in found.items()}


def _git(root: Path, *arguments: str, stdin: bytes = b"", variables: Mapping[str, str] | None = None) -> str:
    if read_marker(root):
        variables = {**without_drivers(root), **(variables or {})}
    try:
        return os.fsdecode(run_git(root, *arguments, stdin=stdin, variables=variables))
    except GitFailed as error:
        raise GitFailed(f"Approvals are bound to what git sees, and {error.message}") from error
