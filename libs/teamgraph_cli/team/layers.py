"""Copy-on-write views of a folder: a sandbox reads what it holds, and what the sandbox writes never reaches it."""

import contextlib
import os
import subprocess
from collections.abc import Collection
from pathlib import Path

from teamgraph_cli.team.isolation import trial_problem
from teamgraph_core.errors import Unavailable
from teamgraph_core.local.home import private_folder

MAX_COPY_BYTES = 2**30
"""Without overlays, a folder that git ignores is copied only up to this size."""


def overlay_mount(program: str, folder: Path, store: Path) -> list[str] | None:
    """Return the options that overlay a folder and keep its changes in `store`, or None where that cannot be done.

    It takes bubblewrap 0.11, Linux 5.11, and a file system that supports it under both folders.
    """
    upper, work = private_folder(store / "upper"), private_folder(store / "work")
    options = ["--overlay-src", str(folder), "--overlay", str(upper), str(work), str(folder)]
    return None if trial_problem(program, *options) else options


def copy_mount(folder: Path, store: Path, *, without: Collection[Path] = ()) -> list[str]:
    """Copy a folder into `store`, and return the options that put the copy in its place. Raises Unavailable.

    The folders in `without` are empty in the copy.
    """
    _copy(folder, store / "copy", without)
    return ["--bind", str(store / "copy"), str(folder)]


def is_too_large_to_copy(folder: Path) -> bool:
    total = 0
    for parent, _, files in os.walk(folder):
        for name in files:
            with contextlib.suppress(OSError):
                total += Path(parent, name).lstat().st_size
        if total > MAX_COPY_BYTES:
            return True
    return False


def _copy(folder: Path, copy: Path, without: Collection[Path]) -> None:
    private_folder(copy)
    if folder in without:
        return
    entries = set(folder.iterdir())
    partly = {entry for entry in entries if any(path.is_relative_to(entry) for path in without)}
    for entry in partly:
        _copy(entry, copy / entry.name, without)
    if whole := sorted(entries - partly):
        # Unlike shutil, cp shares the blocks where the file system can.
        command = ["cp", "-RP", "--preserve=mode,timestamps", "--reflink=auto", "--", *map(str, [*whole, copy])]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise Unavailable(f"{folder} could not be copied for the sandbox: {done.stderr.strip()[:500]}")
