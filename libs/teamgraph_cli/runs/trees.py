"""Stores a worktree's files as a git tree, without touching its index or its HEAD."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from teamgraph_cli.runs.repository import git
from teamgraph_core.errors import Conflict
from teamgraph_core.paths import selected
from teamgraph_core.workspace.fingerprints import DELETED, Fingerprints, hash_files, working_changes

GITLINK, SYMLINK = "160000", "120000"


def changes(folder: Path, base: str, left_out: Sequence[str] = ()) -> Fingerprints:
    """Return how the files differ from a commit, except for those that these globs select."""
    return {path: value for path, value in working_changes(folder, base).items() if not selected(path, left_out)}


def write_tree(folder: Path, base: str | None, changed: Mapping[str, str]) -> str:
    """Return the tree of a commit, or of nothing, with exactly these fingerprints applied.

    Raises Conflict if a file no longer has its fingerprint.
    """
    _store_blobs(folder, changed)
    absent = f"0 {'0' * len(git(folder, 'hash-object', '--stdin'))}"
    # Deletions come first, since a file may take the place of a folder.
    ordered = sorted(changed.items(), key=lambda change: change[1] != DELETED)
    entries = "".join(f"{absent if value == DELETED else value}\t{path}\0" for path, value in ordered)
    with tempfile.TemporaryDirectory(prefix="teamgraph-") as temporary:
        index = {"GIT_INDEX_FILE": f"{temporary}/index"}
        git(folder, "read-tree", base or "--empty", variables=index)
        git(folder, "update-index", "-z", "--index-info", stdin=entries, variables=index)
        return git(folder, "write-tree", variables=index)


def _store_blobs(folder: Path, changed: Mapping[str, str]) -> None:
    links = [path for path, value in changed.items() if value.startswith(SYMLINK)]
    files = [path for path, value in changed.items() if not value.startswith((DELETED, GITLINK, SYMLINK))]
    # A Path would drop the `./` or the last slash that git keeps.
    targets = {path: os.readlink(folder / path) for path in links}  # noqa: PTH115
    stored = {path: git(folder, "hash-object", "-w", "--stdin", stdin=target) for path, target in targets.items()}
    stored |= hash_files(folder, files, store=True)
    if edited := [path for path, object_id in stored.items() if not changed[path].endswith(object_id)]:
        raise Conflict(f"{folder / min(edited)} changed while it was being committed. Try again.")
