"""Fingerprints of what a checkout holds, which a workflow's approvals are bound to.

They are git's own object ids, so those of the working tree can be compared with those of a commit. Nothing here
writes to `.git`, which is read-only in the sandbox.
"""

import os
import stat
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from teamgraph_core.errors import Invalid
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_core.workspace.git import commit_index, without_repository_variables

Fingerprints = dict[str, str]

DELETED = "deleted"
_FILE, _PROGRAM, _LINK, _REPOSITORY = "100644", "100755", "120000", "160000"
_PATHS_AT_ONCE = 200


def head(root: Path) -> str:
    """Before the first commit, the empty tree stands in."""
    try:
        return _git(root, "rev-parse", "--verify", "HEAD").strip()
    except Invalid:
        _git(root, "rev-parse", "--git-dir")
        return _git(root, "hash-object", "-t", "tree", "--stdin").strip()


def working_changes(root: Path, base: str) -> Fingerprints:
    """Every file that differs from the base, staged or not, and every new one that git does not ignore."""
    suspects = _differences(root, "diff-index", base)
    untracked = _git(root, "ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]
    modes = {path: after.partition(" ")[0] for path, (_, after) in suspects.items()}
    found = fingerprints(root, [*suspects, *(path.rstrip("/") for path in untracked)], modes)
    # Git suspects any file whose time has changed, since it may not refresh its index.
    return {path: now for path, now in found.items() if now != suspects.get(path, [DELETED])[0]}


def staged_changes(root: Path, base: str) -> Fingerprints:
    index = commit_index(root, find_checkout(root).git_folder)
    return {
        path: after for path, (_, after) in _differences(root, "diff-index", "--cached", base, variables=index).items()
    }


def committed_changes(root: Path, base: str) -> Fingerprints:
    return {path: after for path, (_, after) in _differences(root, "diff-tree", "-r", base, head(root)).items()}


def fingerprints(root: Path, paths: Iterable[str], modes: dict[str, str] | None = None) -> Fingerprints:
    """What each path would be if it were staged now. `modes` are those that git has worked out already."""
    found: Fingerprints = {}
    files: dict[str, str] = {}
    for path in paths:
        place = root / path
        if place.is_symlink():
            found[path] = f"{_LINK} {_git(root, 'hash-object', '--stdin', given=os.fsencode(place.readlink())).strip()}"
        elif place.is_file():
            is_program = place.stat().st_mode & stat.S_IXUSR
            known = (modes or {}).get(path)
            files[path] = known if known in (_FILE, _PROGRAM) else _PROGRAM if is_program else _FILE
        elif place.is_dir() and (place / ".git").exists():
            found[path] = f"{_REPOSITORY} {head(place)}"
        else:
            found[path] = DELETED
    return found | {path: f"{files[path]} {id}" for path, id in zip(files, _object_ids(root, [*files]), strict=True)}


def _object_ids(root: Path, paths: Sequence[str]) -> list[str]:
    batches = (paths[start : start + _PATHS_AT_ONCE] for start in range(0, len(paths), _PATHS_AT_ONCE))
    return [id for batch in batches for id in _git(root, "hash-object", "--", *batch).split()]


def _differences(
    root: Path, command: str, *arguments: str, variables: dict[str, str] | None = None
) -> dict[str, tuple[str, str]]:
    """Each path's fingerprint before and after."""
    options = ("--raw", "-z", "--no-renames", "--ignore-submodules=dirty")
    listing = _git(root, command, *options, *arguments, "--", variables=variables)
    fields = listing.split("\0")
    found = {}
    for summary, path in zip(fields[:-1:2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = summary.removeprefix(":").split()
        found[path] = (_fingerprint(old_mode, old_id), _fingerprint(new_mode, new_id))
    return found


def _fingerprint(mode: str, id: str) -> str:
    return f"{mode} {id}" if int(mode) else DELETED


def _git(root: Path, *arguments: str, given: bytes = b"", variables: dict[str, str] | None = None) -> str:
    environment = without_repository_variables() | (variables or {})
    done = subprocess.run(
        ["git", "--no-optional-locks", *arguments], cwd=root, env=environment, input=given, capture_output=True
    )
    if done.returncode:
        problem = done.stderr.decode(errors="replace").strip()[:300]
        raise Invalid(f"Approvals are bound to what git sees in {root}, and git {arguments[0]} failed: {problem}")
    return os.fsdecode(done.stdout)
