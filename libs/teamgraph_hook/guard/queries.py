"""Runs the programs that the guard asks what a command would change. None of these runs changes anything."""

import os

from teamgraph_core.workspace.git import without_repository_variables

_TIMEOUT_S = 3


def output_of(command: list[str], folder: str, **variables: str) -> str | None:
    """Return what a program prints, or None if it fails or is slow. The caller must then assume the worst."""
    import subprocess  # Late, because ordinary calls start no process.

    environment = without_repository_variables() | variables
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT_S
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return os.fsdecode(done.stdout) if done.returncode == 0 else None


def ask_git(folder: str, *arguments: str, separator: str = "\0") -> list[str] | None:
    """Return the entries that git prints, or None if it fails."""
    settings = ("core.fsmonitor=false", "core.quotePath=false", "diff.relative=false")
    command = ["git", "--no-optional-locks", *(word for each in settings for word in ("-c", each)), *arguments]
    printed = output_of(command, folder, LC_ALL="C")
    return None if printed is None else [entry for entry in printed.split(separator) if entry]
