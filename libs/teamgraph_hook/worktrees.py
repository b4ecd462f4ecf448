"""Finds which of a repository's worktrees holds a path."""

import os
from collections.abc import Iterable

from teamgraph_core.workspace.checkout import Checkout, find_checkout


def worktree_of(path: str, home: Checkout) -> Checkout | None:
    """Return `home` or the other worktree of its project that holds the path, or None if none does."""
    checkout = find_checkout(path)
    if checkout == home or _is_same_project(checkout, home):
        return checkout
    # A repository inside a worktree, such as a submodule, counts as part of that worktree.
    parent = os.path.dirname(checkout.folder)
    return worktree_of(parent, home) if parent != checkout.folder else None


def by_worktree(paths: Iterable[str], home: Checkout) -> dict[Checkout, list[str]]:
    """Group paths by worktree, each relative to its own. Those outside the project are left out."""
    grouped: dict[Checkout, list[str]] = {}
    for path in dict.fromkeys(map(os.path.realpath, paths)):
        if checkout := worktree_of(os.path.dirname(path), home):
            grouped.setdefault(checkout, []).append(os.path.relpath(path, checkout.folder))
    return grouped


def _is_same_project(one: Checkout, other: Checkout) -> bool:
    if not one.git_folder or not other.git_folder:
        return False
    return _shared_folder(one.git_folder) == _shared_folder(other.git_folder) and one.project_id() == other.project_id()


def _shared_folder(git_folder: str) -> str:
    """Return the git folder that all worktrees of a repository have in common."""
    try:
        with open(f"{git_folder}/commondir", "rb") as pointer:
            return os.path.realpath(os.path.join(git_folder, os.fsdecode(pointer.read()).strip()))
    except FileNotFoundError:
        return os.path.realpath(git_folder)
