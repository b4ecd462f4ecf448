"""Moves a branch forward, and with it the files where it is checked out, without touching a person's work."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from teamgraph_cli.git_hooks import NO_HOOKS
from teamgraph_cli.runs.repository import git, git_bytes, is_ancestor, resolve
from teamgraph_cli.runs.worktrees.records import registry_lock
from teamgraph_core.errors import Conflict
from teamgraph_core.local.state_files import read_state, remove_state, write_state
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_core.workspace.git import GitFailed, git_process
from teamgraph_core.workspace.git_drivers import skipped_filters

_NO_FILE, _SYMLINK, _GITLINK = "000000", "120000", "160000"
_PENDING = {
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "sequencer": "a cherry-pick or revert",
    "rebase-apply": "`git am`",
}
_REBASED_BRANCHES = ("rebase-merge/head-name", "rebase-apply/head-name", "rebase-merge/update-refs")
_MAX_PATHS_LISTED = 8


class Worktree(NamedTuple):
    folder: Path
    branch: str
    """Its full name, which is empty on a detached HEAD."""


class _Entry(NamedTuple):
    mode: str
    object_id: str


_Changes = Mapping[str, tuple[_Entry, _Entry]]
"""Each path's entry before and after."""


def list_worktrees(root: Path) -> list[Worktree]:
    """Return the repository's working trees, but those that were deleted by hand."""
    with registry_lock(find_checkout(root)):
        records = git(root, "worktree", "list", "--porcelain", "-z").split("\0\0")[:-1]
    found = []
    for record in records:
        fields = {name: value for name, _, value in (line.partition(" ") for line in record.split("\0"))}
        if not fields.keys() & {"bare", "prunable"}:
            found.append(Worktree(Path(fields["worktree"]), fields.get("branch", "")))
    return found


def require_clear_way(root: Path, branch: str, old: str, new: str) -> list[Path]:
    """Return where the branch is checked out. Raises Conflict, saying what to do, if a person's work is in the way."""
    reference, changes, folders = f"refs/heads/{branch}", _changes(root, "diff-tree", "-r", old, new), []
    for folder, checked_out in list_worktrees(root):
        git_folder = find_checkout(folder).git_folder if folder.is_dir() else None
        if git_folder and any(reference in _words(Path(git_folder, name)) for name in _REBASED_BRANCHES):
            raise Conflict(f"{branch} is being rebased in {folder}. Finish or abort that.")
        if checked_out != reference:
            continue
        if git_folder is None:
            raise Conflict(f"{branch} is checked out in {folder}, which is not there. Bring it back, or remove it.")
        for name, operation in _PENDING.items():
            if Path(git_folder, name).exists():
                raise Conflict(f"{folder} is in the middle of {operation}. Finish or abort that.")
        if paths := _uncommitted(folder, changes):
            raise Conflict(f"{folder} has uncommitted changes to {list_paths(paths)}. Commit or stash them.")
        if paths := _untracked(folder, changes):
            raise Conflict(f"{folder} has {list_paths(paths)}, which git does not track, in the way. Move that aside.")
        folders.append(folder)
    return folders


def fast_forward(root: Path, branch: str, old: str, new: str, journal: Path, reason: str) -> bool:
    """Move the branch from `old` to `new`, and return False if it is no longer at `old`. Raises Conflict.

    The files change before the branch does. The other way round, a kill in between would leave the change staged in
    reverse, for the person's next commit to undo. After any error or kill, `roll_back` mends the files.
    """
    reference = f"refs/heads/{branch}"
    holders = [folder for folder, checked_out in list_worktrees(root) if checked_out == reference and folder.is_dir()]
    try:
        # Where the branch is checked out, git locks HEAD too, so the person can neither commit nor switch meanwhile.
        with _locked_update(holders[0] if holders else root, reference, old, new, reason):
            folders = require_clear_way(root, branch, old, new)
            for folder in folders:
                git(folder, "update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh")
                _switch_files(folder, old, new, "--dry-run")
            write_state(journal, {"old": old, "new": new, "folders": list(map(str, folders))})
            for folder in folders:
                _switch_files(folder, old, new)
    except GitFailed as error:
        if resolve(root, reference) != old:
            return False
        raise Conflict(f"{branch} cannot be moved. {error.message}") from error
    remove_state(journal)
    return True


def roll_back(journal: Path) -> list[Path]:
    """Undo what an interrupted fast-forward did to files, and return where. What a person has edited since stays."""
    state = read_state(journal)
    folders = [Path(folder) for folder in state.get("folders", []) if Path(folder, ".git").exists()]
    mended = [folder for folder in folders if _roll_back_files(folder, state["old"], state["new"])]
    remove_state(journal)
    return mended


def unfiltered_paths(root: Path, old: str, new: str) -> list[str]:
    """Return the files that a fast-forward writes as git stores them, because their filter is not run."""
    if not (skipped := skipped_filters(root)):
        return []
    written = [path for path, (_, after) in _changes(root, "diff-tree", "-r", old, new).items() if _is_file(after)]
    fields = git(root, "check-attr", "-z", "--stdin", "filter", stdin=_joined(written)).split("\0")
    return [path for path, name in zip(fields[:-1:3], fields[2::3], strict=True) if name in skipped]


def list_paths(paths: list[str]) -> str:
    rest = len(paths[_MAX_PATHS_LISTED:])
    listed = ", ".join(paths[:_MAX_PATHS_LISTED]) + (f" and {rest} more" if rest else "")
    return os.fsencode(listed).decode(errors="backslashreplace")


@contextlib.contextmanager
def _locked_update(folder: Path, reference: str, old: str, new: str, reason: str) -> Iterator[None]:
    """Compare the reference and lock it, then swap it when the block ends. If this process dies, git lets go."""
    with git_process(folder, *NO_HOOKS, "update-ref", "-m", reason, "--stdin") as process:
        assert process.stdin and process.stdout
        ending = b""
        try:
            process.stdin.write(os.fsencode(f"start\nupdate {reference} {new} {old}\nprepare\n"))
            process.stdin.flush()
            if all(process.stdout.readline().endswith(b": ok\n") for _ in ("start", "prepare")):
                yield
                ending = b"commit\n"
        finally:
            _, errors = process.communicate(ending)
    if process.returncode != 0:
        raise GitFailed(errors.decode(errors="replace").strip())


def _switch_files(folder: Path, old: str, new: str, *options: str) -> None:
    git(folder, "read-tree", "-m", "-u", "--no-recurse-submodules", *options, old, new)


def _uncommitted(folder: Path, changes: _Changes) -> list[str]:
    """Return the changed files that the fast-forward would write, and those that a conflict left unmerged."""
    status = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all")
    entries = [(entry[:2], entry[3:]) for entry in git(folder, *status).split("\0")[:-1]]
    parents = {parent for path in changes for parent in _parents(path)}
    return [
        path
        for state, path in entries
        if "U" in state or path in changes or path in parents or not changes.keys().isdisjoint(_parents(path))
    ]


def _untracked(folder: Path, changes: _Changes) -> list[str]:
    """Return what lies where the fast-forward would add a file. Git itself would overwrite an ignored file."""
    deleted = {path for path, (_, after) in changes.items() if after.mode == _NO_FILE}
    # Compared by inode, since a name may have another spelling where the file system ignores case.
    leaving = {(folder / path).lstat().st_ino for path in deleted if os.path.lexists(folder / path)}
    found: set[Path] = set()
    for path in (path for path, (before, _) in changes.items() if before.mode == _NO_FILE):
        places = (folder / each for each in [*reversed(_parents(path)), path])
        if file := next((place for place in places if place.is_symlink() or not place.is_dir()), None):
            found.add(file)
        else:
            found.update(each for each in (folder / path).rglob("*") if each.is_symlink() or not each.is_dir())
    in_the_way = (file for file in found if os.path.lexists(file) and file.lstat().st_ino not in leaving)
    return sorted(str(file.relative_to(folder)) for file in in_the_way)


def _roll_back_files(folder: Path, old: str, new: str) -> bool:
    if is_ancestor(folder, new, "HEAD"):
        return False
    committed = _changes(folder, "diff-tree", "-r", old, "HEAD")
    changes = {
        path: each for path, each in _changes(folder, "diff-tree", "-r", old, new).items() if path not in committed
    }
    staged = _changes(folder, "diff-index", "--cached", "HEAD")
    unstage = [path for path, change in changes.items() if staged.get(path) == change]
    entries = (f"{changes[path][0].mode} {changes[path][0].object_id}\t{path}" for path in unstage)
    git(folder, "update-index", "-z", "--index-info", stdin=_joined(list(entries)))
    written = [path for path, (_, after) in changes.items() if _holds_start_of(folder, path, after)]
    for path in written:
        (folder / path).unlink()
        with contextlib.suppress(OSError):
            os.removedirs((folder / path).parent)
    tracked = git(folder, "ls-files", "-z", "-t").split("\0")
    # A sparse checkout tags the files that it leaves out with S.
    missing = [tag[2:] for tag in tracked if tag[:2] == "H " and tag[2:] in changes and _is_free(folder, tag[2:])]
    git(folder, "checkout-index", "--index", "-z", "--stdin", stdin=_joined(missing))
    return bool(unstage or written or missing)


def _holds_start_of(folder: Path, path: str, entry: _Entry) -> bool:
    """Return whether a file is the entry's content, or as much of it as git had written."""
    file = folder / path
    if entry.mode == _SYMLINK and file.is_symlink():
        return os.fsencode(file.readlink()) == git_bytes(folder, "cat-file", "blob", entry.object_id)
    if not _is_file(entry) or file.is_symlink() or not file.is_file():
        return False
    return git_bytes(folder, "cat-file", "--filters", f"--path={path}", entry.object_id).startswith(file.read_bytes())


def _is_free(folder: Path, path: str) -> bool:
    parents = [folder / parent for parent in _parents(path) if os.path.lexists(folder / parent)]
    return not os.path.lexists(folder / path) and all(each.is_dir() and not each.is_symlink() for each in parents)


def _is_file(entry: _Entry) -> bool:
    return entry.mode not in (_NO_FILE, _SYMLINK, _GITLINK)


def _changes(folder: Path, command: str, *arguments: str) -> _Changes:
    fields = git(folder, command, "--raw", "-z", "--no-renames", *arguments, "--").split("\0")
    changes = {}
    for summary, path in zip(fields[:-1:2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = summary.removeprefix(":").split()
        changes[path] = (_Entry(old_mode, old_id), _Entry(new_mode, new_id))
    return changes


def _parents(path: str) -> list[str]:
    return [str(parent) for parent in PurePosixPath(path).parents[:-1]]


def _words(file: Path) -> list[str]:
    return os.fsdecode(file.read_bytes()).split() if file.is_file() else []


def _joined(paths: list[str]) -> str:
    return "".join(f"{path}\0" for path in paths)
