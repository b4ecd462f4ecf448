"""Copies the ignored files that `.worktreeinclude` names, so that nothing in the copy leads back to the checkout."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from teamgraph_cli.runs.repository import git_paths
from teamgraph_cli.text import decode
from teamgraph_core.errors import Conflict

INCLUDE_FILE = ".worktreeinclude"
_ENVIRONMENTS = ("node_modules", ".venv", "venv")
_VENV_MARKER = "pyvenv.cfg"
_STATES_ITS_PATH = re.compile(
    r"(^|/)(bin|\.bin|Scripts)/[^/]+$|\.(pth|egg-link)$|(^|/)(__editable__[^/]*\.py|direct_url\.json|pyvenv\.cfg)$"
)
"""The files of a virtual environment or a node_modules in which installers write absolute paths."""
_MAX_SCRIPT_BYTES = 1024 * 1024


def copy_included(source: Path, worktree: Path) -> list[str]:
    """Copy the ignored files that the checkout's `.worktreeinclude` names, and return their paths.

    A file that the worktree has already is left as it is. Raises a TeamgraphError or OSError.
    """
    paths = [path for path in included_paths(source) if not os.path.lexists(worktree / path)]
    copy_files(source, worktree, paths)
    return paths


def included_paths(source: Path) -> list[str]:
    """List the files that git ignores and `.worktreeinclude` selects."""
    if not (source / INCLUDE_FILE).is_file():
        return []
    patterns = "\n".join(decode((source / INCLUDE_FILE).read_bytes()).splitlines())
    with tempfile.NamedTemporaryFile(prefix="teamgraph-") as file:
        file.write(f"{patterns}\n".encode())
        file.flush()
        named = git_paths(source, "ls-files", "-z", "--others", "--ignored", f"--exclude-from={file.name}")
    not_ignored = set(git_paths(source, "ls-files", "-z", "--others", "--exclude-standard"))
    # Git lists a repository inside this one as a folder. One whose `.git` is a file is another worktree.
    return [
        path.rstrip("/")
        for path in named
        if path not in not_ignored and not (path.endswith("/") and (source / path / ".git").is_file())
    ]


def copy_files(source: Path, worktree: Path, paths: Iterable[str]) -> None:
    """Copy files, folders and links to the same paths in the worktree, replacing files that are there."""
    _Copier(source.resolve(), worktree.resolve()).copy(paths)


def require_own_environments(source: Path, worktree: Path) -> None:
    """Raise Conflict if the worktree's installed packages are the checkout's, as after `ln -s` in `commands.setup`."""
    for name in _ENVIRONMENTS:
        if (worktree / name).is_symlink() and (worktree / name).resolve() == (source / name).resolve():
            raise Conflict(
                f"{worktree / name} is a link to the checkout's {name}, so an install would change that one, and "
                f"tests would import its code. Install it in commands.setup, or name it in {INCLUDE_FILE}."
            )


class _Copier:
    def __init__(self, source: Path, worktree: Path) -> None:
        self._source, self._worktree = source, worktree
        self._moved = {source: worktree}
        """Each copied folder's place in the worktree. A folder outside the checkout is here if a link led to it."""
        self._files: list[Path] = []
        self._links: list[tuple[Path, Path]] = []
        self._usable: dict[Path, bool] = {}

    def copy(self, paths: Iterable[str]) -> None:
        try:
            for path in paths:
                self._copy(self._source / path, self._worktree / path)
            # Links come last, to see whether their targets came along. Copying a target may find more of them.
            while self._links:
                self._link(*self._links.pop(0))
        finally:
            # After an error too, because the next try passes over the files that are there.
            for file in self._files:
                if _STATES_ITS_PATH.search(str(file)) and self._is_in_environment(file):
                    self._relocate(file)

    def _copy(self, original: Path, copy: Path) -> None:
        if not self._make_folder(copy.parent):
            return
        if original.is_symlink():
            self._links.append((original, copy))
        elif original.is_file():
            self._copy_file(original, copy)
        elif original.is_dir() and self._make_folder(copy):
            for entry in original.iterdir():
                self._copy(entry, copy / entry.name)

    def _copy_file(self, original: Path, copy: Path) -> None:
        copy.unlink(missing_ok=True)
        try:
            shutil.copy2(original, copy)
        except OSError as error:
            copy.unlink(missing_ok=True)
            # A build or an install that is going on in the checkout may have deleted it.
            if original.exists():
                raise Conflict(f"{original} cannot be copied to {copy.parent}: {error.strerror}.") from error
        else:
            self._files.append(copy)

    def _make_folder(self, folder: Path) -> bool:
        """Make a folder, unless a link would take what is written there out of the worktree."""
        if folder not in self._usable:
            self._usable[folder] = Path(os.path.realpath(folder)).is_relative_to(self._worktree)
            if self._usable[folder]:
                folder.mkdir(parents=True, exist_ok=True)
        return self._usable[folder]

    def _link(self, original: Path, copy: Path) -> None:
        """Point a link at the worktree's own file. Where there is none, the copy gets the content instead."""
        target = Path(os.path.normpath(original.parent / original.readlink()))
        real = Path(os.path.realpath(original))
        own, is_package = self._in_worktree(target) or self._in_worktree(real), self._is_in_environment(copy)
        copy.unlink(missing_ok=True)
        if own and (is_package or os.path.lexists(own)):
            copy.symlink_to(os.path.relpath(own, copy.parent))
        elif is_package:
            copy.symlink_to(target)  # Such as the interpreter, or a package manager's store.
        elif real.exists() and not original.is_relative_to(real):
            if real.is_dir():
                self._moved[real] = copy
            self._copy(real, copy)

    def _in_worktree(self, path: Path) -> Path | None:
        holder = next((folder for folder in (path, *path.parents) if folder in self._moved), None)
        return self._moved[holder] / path.relative_to(holder) if holder else None

    def _is_in_environment(self, copy: Path) -> bool:
        folders = copy.relative_to(self._worktree).parents[:-1]
        return any(each.name in _ENVIRONMENTS or (self._worktree / each / _VENV_MARKER).exists() for each in folders)

    def _relocate(self, file: Path) -> None:
        """Rewrite the checkout's paths in a script, or the copy would run the checkout's interpreter and code."""
        if file.stat().st_size > _MAX_SCRIPT_BYTES or b"\0" in (before := file.read_bytes()):
            return
        moved = {os.fsencode(old): os.fsencode(new) for old, new in self._moved.items()}
        names = b"|".join(map(re.escape, sorted(moved, key=len, reverse=True)))
        after = re.sub(rb"(?<![\w.-])(%b)(?![\w.-])" % names, lambda found: moved[found[1]], before)
        if after != before:
            mode = file.stat().st_mode
            file.unlink()
            file.write_bytes(after)
            file.chmod(mode)
