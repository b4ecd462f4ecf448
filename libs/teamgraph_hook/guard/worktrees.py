"""The working trees of a repository, and which of them holds a path. This reads git's files and starts no process."""

import os
from functools import cached_property

from teamgraph_core.local.state_files import names_in
from teamgraph_core.workspace.checkout import Checkout, find_checkout
from teamgraph_hook.guard.matrix import is_within


class Worktrees:
    def __init__(self, root: str) -> None:
        self._root = root
        checkout = find_checkout(root)
        self._common = _common_folder(checkout) if checkout.folder == root else None
        self._holders: dict[str, str | None] = {}

    @cached_property
    def roots(self) -> list[str]:
        """List the top folder of each: the one that was given, the main one, and then the other linked ones."""
        if self._common is None:
            return [self._root]
        records = [f"{self._common}/worktrees/{name}" for name in sorted(names_in(f"{self._common}/worktrees"))]
        markers = [self._common, *filter(None, (_follow(record, "gitdir") for record in records))]
        others = [folder for folder in map(os.path.dirname, markers) if self.holding(folder) == folder]
        return list(dict.fromkeys([self._root, *others]))

    def holding(self, place: str) -> str | None:
        """Return the top of the innermost working tree that holds a resolved path, or None if none does."""
        folder = place if os.path.isdir(place) and not os.path.islink(place) else os.path.dirname(place)
        if folder not in self._holders:
            self._holders[folder] = self._find(folder)
        return self._holders[folder]

    def below(self, place: str) -> list[str]:
        """List the working trees that lie strictly inside a folder."""
        if not os.path.isdir(place):
            return []
        return [root for root in self.roots if is_within(root, place) and not is_within(place, root)]

    def _find(self, folder: str) -> str | None:
        checkout = find_checkout(folder)
        # A submodule or another repository inside a working tree is part of that tree.
        while self._common and checkout.git_folder and checkout.folder != "/":
            if (common := _common_folder(checkout)) and os.path.samefile(common, self._common):
                return checkout.folder
            checkout = find_checkout(os.path.dirname(checkout.folder))
        return self._root if is_within(folder, self._root) else None


def relative_to(root: str, place: str) -> str:
    """Return the path of a place within a working tree. That of the top, or of a folder above it, is empty."""
    return "/".join(place.split("/")[len(root.rstrip("/").split("/")) :])


def _common_folder(checkout: Checkout) -> str | None:
    """Return the git folder that all working trees of a repository share."""
    return checkout.git_folder and (_follow(checkout.git_folder, "commondir") or checkout.git_folder)


def _follow(folder: str, name: str) -> str | None:
    """Return the path that one of git's pointer files holds, if the file and that path exist."""
    if not os.path.isfile(pointer := f"{folder}/{name}"):
        return None
    with open(pointer, "rb") as file:
        target = os.path.realpath(os.path.join(folder, os.fsdecode(file.read()).strip()))
    return target if os.path.exists(target) else None
