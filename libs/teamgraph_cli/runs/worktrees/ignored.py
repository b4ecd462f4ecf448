"""The ignored files that appeared in a worktree after its set-up. No commit holds them, but tests can use them."""

import contextlib
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from teamgraph_cli.runs.repository import git_paths
from teamgraph_cli.runs.suite_patterns import DEPENDENCY_FILES, SOURCE_SUFFIXES
from teamgraph_cli.team.build_folders import is_build_folder
from teamgraph_cli.team.folders import remove_store
from teamgraph_core.local.state_files import read_state, write_state
from teamgraph_core.paths import selected
from teamgraph_core.workspace.checkout import find_checkout

_FROM_SET_UP, _HIDDEN = "teamgraph-ignored.json", "teamgraph-hidden"
"""Both lie in the worktree's git folder, which no sandbox can write."""


@contextlib.contextmanager
def noting_set_up(folder: Path) -> Iterator[None]:
    """Note the ignored files that appear during the block. Any checkout that is set up has these."""
    before, file = _ignored(folder), _git_folder(folder) / _FROM_SET_UP
    try:
        yield
    finally:
        write_state(file, {"paths": sorted({*read_state(file).get("paths", []), *(_ignored(folder) - before)})})


def ignored_sources(folder: Path, left_out: Sequence[str]) -> list[str]:
    """List the ignored files that look like code or its data, and are neither set-up's nor a tool's own."""
    from_set_up = read_state(_git_folder(folder) / _FROM_SET_UP).get("paths")
    if from_set_up is None:
        return []
    files = (file for path in _ignored(folder).difference(from_set_up) for file in _files(folder, folder / path))
    paths = (str(file.relative_to(folder)) for file in files if file.suffix in SOURCE_SUFFIXES)
    return sorted(path for path in paths if not selected(path, left_out))


@contextlib.contextmanager
def hidden(folder: Path, paths: Sequence[str]) -> Iterator[None]:
    """Take files out of the worktree during the block. After a kill, `put_back` returns them."""
    try:
        for path in paths:
            _move(folder / path, _git_folder(folder) / _HIDDEN / path)
        yield
    finally:
        put_back(folder)


def put_back(folder: Path) -> None:
    """Return the hidden files, in place of any that a command has made meanwhile."""
    store = _git_folder(folder) / _HIDDEN
    for file in [each for each in store.rglob("*") if each.is_file()]:
        place = folder / file.relative_to(store)
        if place.resolve() != place:
            return  # A command has left a link on the way, which may lead anywhere.
        _move(file, place)
    remove_store(store)


def _ignored(folder: Path) -> set[str]:
    """Return the paths that match an ignore rule, without what lies below them."""
    options = ("--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=all")
    entries = git_paths(folder, "status", *options, "--ignore-submodules=all")
    return {entry[3:].rstrip("/") for entry in entries if entry.startswith("!! ")}


def _files(top: Path, path: Path) -> Iterator[Path]:
    if path.is_symlink() or path.name.startswith("."):
        return
    if path.is_file():
        yield path
    elif path.is_dir() and not _is_tools_own(top, path):
        for entry in path.iterdir():
            yield from _files(top, entry)


def _is_tools_own(top: Path, folder: Path) -> bool:
    # Beside a manifest `build` is a tool's output, and deeper down it is a package like any other.
    if not is_build_folder(folder):
        return (folder / "pyvenv.cfg").exists()
    return folder.parent == top or any(selected(each.name, DEPENDENCY_FILES) for each in folder.parent.iterdir())


def _move(file: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(file, place)


def _git_folder(folder: Path) -> Path:
    return Path(str(find_checkout(folder).git_folder))
