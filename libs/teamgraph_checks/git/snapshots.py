"""Turns work that is not committed into a tree, so that it can be compared as a commit is.

The index and the new objects go to a temporary folder, so the user's own stay as they are.
"""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from teamgraph_checks.git.repository import Repository
from teamgraph_core.errors import Invalid

# A split index would be written beside the user's, and `safecrlf` refuses files that only need checking.
_SETTINGS = ("-c", "core.splitIndex=false", "-c", "core.safecrlf=false", "-c", "core.looseCompression=0")


@contextlib.contextmanager
def scratch_copy(repository: Repository) -> Iterator[Repository]:
    """Yield a view of the repository that has its own copy of the index, and keeps new objects to itself."""
    with tempfile.TemporaryDirectory(prefix="teamgraph-") as folder:
        index, objects = Path(folder, "index"), Path(folder, "objects")
        # Git compares the index's time with each file's to notice an edit made in the same instant, so it is kept.
        with contextlib.suppress(FileNotFoundError):
            shutil.copy2(repository.git_path("index"), index)
        (objects / "info").mkdir(parents=True)
        (objects / "info" / "alternates").write_bytes(os.fsencode(repository.git_path("objects").absolute()))
        with Repository(repository.root, {"GIT_INDEX_FILE": str(index), "GIT_OBJECT_DIRECTORY": str(objects)}) as copy:
            yield copy


def staged_tree(copy: Repository) -> str:
    """Return the id of the tree that is about to be committed. Raises Invalid."""
    if copy.query("ls-files", "--unmerged"):
        raise Invalid("Some files still have merge conflicts. Resolve and stage them first.")
    return copy.run(*_SETTINGS, "write-tree", "--missing-ok").decode().strip()


def working_tree(copy: Repository, left_out: Iterable[str] = ()) -> str:
    """Return the id of a tree of the files on disk, with the untracked ones that git does not ignore."""
    tracked = copy.run("diff-files", "--name-only", "-z").split(b"\0")
    untracked = copy.run("ls-files", "--others", "--exclude-standard", "-z").split(b"\0")
    # A nested repository is listed with a slash at its end, and is no part of this one.
    paths = {path for path in [*tracked, *untracked] if path and not path.endswith(b"/")}
    paths -= set(map(os.fsencode, left_out))
    root = copy.root.resolve()
    gone = {path for path in paths if _is_gone(root / os.fsdecode(path))}
    present = paths - gone
    copy.run(*_SETTINGS, "update-index", "--force-remove", "-z", "--stdin", stdin=_joined(gone))
    copy.run(*_SETTINGS, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=_joined(present))
    return staged_tree(copy)


def _is_gone(path: Path) -> bool:
    """Return whether no file, link or submodule is at a path, which may have become a folder or lie behind a link."""
    if path.parent.resolve() != path.parent:
        return True
    return not (path.is_symlink() or path.is_file() or (path / ".git").exists())


def _joined(paths: set[bytes]) -> bytes:
    return b"".join(path + b"\0" for path in sorted(paths))
