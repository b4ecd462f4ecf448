"""The working trees of a repository, and which of them holds a path. This reads git's files and starts no process."""

import os
from functools import cached_property

from teamgraph_core.local.state_files import names_in
from teamgraph_core.permissions.paths import is_within
from teamgraph_core.workspace.checkout import find_checkout, follow_pointer
from teamgraph_hook.guard.access import AccessRequest, is_real_folder

Changes = list[tuple[str, AccessRequest]]
"""Paths within one working tree, each with what would be done to it."""


class Worktrees:
    def __init__(self, root: str) -> None:
        self.root = root
        checkout = find_checkout(root)
        self._common = checkout.common_git_folder if checkout.folder == root else None
        self._holders: dict[str, str | None] = {}

    @cached_property
    def roots(self) -> list[str]:
        """List the top folder of each: the one that was given, the main one, and then the other linked ones."""
        if self._common is None:
            return [self.root]
        records = [f"{self._common}/worktrees/{name}" for name in sorted(names_in(f"{self._common}/worktrees"))]
        markers = [self._common, *filter(None, (follow_pointer(record, "gitdir") for record in records))]
        others = [folder for folder in map(os.path.dirname, markers) if self.holding(folder) == folder]
        return list(dict.fromkeys([self.root, *others]))

    def holding(self, path: str) -> str | None:
        """Return the top of the innermost working tree that holds a resolved path, or None if none does."""
        folder = path if is_real_folder(path) else os.path.dirname(path)
        if folder not in self._holders:
            self._holders[folder] = self._find(folder)
        return self._holders[folder]

    def below(self, path: str) -> list[str]:
        """List the working trees that lie strictly inside a folder."""
        if not os.path.isdir(path):
            return []
        return [root for root in self.roots if is_within(root, path) and not is_within(path, root)]

    def affected(self, path: str, *, recursive: bool) -> list[str]:
        """List the working tree that holds a path and, for a recursive change, those inside it."""
        inside = self.below(path) if recursive else []
        return [holder, *inside] if (holder := self.holding(path)) else inside

    def changes(self, requests: list[AccessRequest]) -> dict[str, Changes]:
        """Group the changes to files by the top of the working tree that they lie in."""
        changes: dict[str, Changes] = {}
        for request in requests:
            if request.changes_files and request.action != "mkdir":
                for target in request.targets():
                    for root in self.affected(target, recursive=request.scope == "tree"):
                        changes.setdefault(root, []).append((relative_to(root, target), request))
        return changes

    def _find(self, folder: str) -> str | None:
        checkout = find_checkout(folder)
        # A submodule or another repository inside a working tree is part of that tree.
        while self._common and checkout.git_folder and checkout.folder != "/":
            if (common := checkout.common_git_folder) and os.path.samefile(common, self._common):
                return checkout.folder
            checkout = find_checkout(os.path.dirname(checkout.folder))
        return self.root if is_within(folder, self.root) else None


def relative_to(root: str, path: str) -> str:
    """Return a path relative to a working tree. That of the top, or of a folder above it, is empty."""
    return "/".join(path.split("/")[len(root.rstrip("/").split("/")) :])
