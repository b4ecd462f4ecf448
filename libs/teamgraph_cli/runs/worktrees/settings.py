"""Brings along what agents need in a worktree, though its base may lack it: the files that `init` wrote."""

import os
from collections.abc import Container, Iterable
from pathlib import Path

from teamgraph_cli.policy import INSTRUCTIONS_FILES
from teamgraph_cli.runs.repository import git_paths
from teamgraph_cli.runs.worktrees.includes import copy_files
from teamgraph_cli.text import decode
from teamgraph_cli.wiring.edits import plan_edit
from teamgraph_cli.wiring.formats import MarkedBlock
from teamgraph_core.workspace.git import try_git
from teamgraph_core.workspace.setup_files import BEGIN, INSTRUCTIONS, SETTINGS_FILES


def bring_settings(source: Path, worktree: Path, changed: Container[str] = ()) -> None:
    """Copy the checkout's policy, client settings, instructions and hooks, except over the run's `changed` files."""
    bring_files(source, worktree, [*SETTINGS_FILES, *_generated_hooks(source)], changed)
    for name in _real_names(source, INSTRUCTIONS_FILES):
        if name in changed or (source / name).is_symlink():
            continue
        if not git_paths(worktree, "ls-files", "-z", "--", name):
            copy_files(source, worktree, [name])
        # The rest of a tracked file may be the person's unfinished edit, which a run that edits it would commit.
        elif BEGIN in decode((source / name).read_bytes()) and not (worktree / name).is_symlink():
            edit = plan_edit(worktree, name, MarkedBlock(INSTRUCTIONS).add)
            if edit.after != edit.before:
                edit.apply()
    links = [name for name in INSTRUCTIONS_FILES if (source / name).is_symlink()]
    copy_files(source, worktree, [name for name in links if not os.path.lexists(worktree / name)])


def bring_files(source: Path, worktree: Path, names: Iterable[str], changed: Container[str] = ()) -> None:
    """Make these files read in the worktree as they do in the checkout, except for the run's `changed` files."""
    for name in _real_names(source, names):
        is_same = (worktree / name).is_file() and (worktree / name).read_bytes() == (source / name).read_bytes()
        if name not in changed and not is_same:
            copy_files(source, worktree, [name])


def _real_names(source: Path, names: Iterable[str]) -> list[str]:
    """Return the names that are files, each after the file in the checkout that it is a link to."""
    found = []
    for name in names:
        if (source / name).is_file():
            real = (source / name).resolve()
            found += [str(real.relative_to(source)), name] if real.is_relative_to(source) else [name]
    return list(dict.fromkeys(found))


def _generated_hooks(source: Path) -> list[str]:
    """List the untracked files of a relative `core.hooksPath`, such as `.husky/_`. Without them no hook would run."""
    folder = os.path.normpath((try_git(source, "config", "--type=path", "core.hooksPath") or "").strip())
    if folder.partition("/")[0] in ("", ".", "..", ".git"):
        return []
    return git_paths(source, "ls-files", "-z", "--others", "--", folder)
