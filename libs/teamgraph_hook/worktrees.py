"""Finds which of a repository's worktrees holds a path."""

import os
from collections.abc import Iterable

from teamgraph_core.client.credentials import project_id
from teamgraph_core.workspace.checkout import Checkout, find_checkout
from teamgraph_hook.events import ToolCall
from teamgraph_hook.shell_reads import named_paths
from teamgraph_hook.transport import exchange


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


def worktrees_reached(tool: ToolCall, current: Checkout, home: Checkout) -> list[Checkout]:
    """Return the git worktrees that a command, or a tool that names no file, may have changed."""
    if tool.files or "teamgraph" in tool.tool:
        return []
    places = [tool.cwd, *named_paths(tool.command, tool.cwd)] if tool.command else []
    checkouts = dict.fromkeys([current, *(worktree_of(place, home) for place in places)])
    return [checkout for checkout in checkouts if checkout and checkout.git_folder]


def _is_same_project(one: Checkout, other: Checkout) -> bool:
    if not (ours := one.common_git_folder) or not (theirs := other.common_git_folder):
        return False
    is_same_repository = os.path.realpath(ours) == os.path.realpath(theirs)
    return is_same_repository and project_id(one, exchange) == project_id(other, exchange)
