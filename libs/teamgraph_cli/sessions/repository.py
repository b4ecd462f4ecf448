"""Tells which recorded directories and files belong to a repository, though they may be gone by now."""

import hashlib
import os
import re
from functools import cached_property
from pathlib import Path

from teamgraph_cli.sessions.formats.transcript_format import Header
from teamgraph_core.workspace.checkout import Checkout, ancestors, find_checkout
from teamgraph_hook.worktrees import worktree_of

_NO_PATH = re.compile("[\0\ud800-\udfff]")


class Repository:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        listed = checkout.git("worktree", "list", "--porcelain").splitlines()
        trees = {os.path.realpath(line.removeprefix("worktree ")) for line in listed if line.startswith("worktree ")}
        # Git lists a worktree that was deleted until it is pruned.
        others = {tree for tree in trees if not Path(tree).exists() or worktree_of(tree, checkout)}
        self._roots = {checkout.folder, *others}

    def folder_of(self, header: Header) -> str | None:
        """Return the directory that a session began in, if that is part of the repository."""
        folder = (header.folder_digest and self._folders_by_digest.get(header.folder_digest)) or header.folder
        if not (root := self._root_of(folder)):
            return None
        # The sessions of a repository that lies inside this one are another project's.
        nearest = find_checkout(folder)
        return None if nearest.git_folder and nearest.folder not in ancestors(root) else folder

    def relative(self, path: str) -> str | None:
        """Return a file's path from the top of its worktree, or None if it lies in none."""
        return os.path.relpath(os.path.realpath(path), root) if (root := self._root_of(path)) else None

    def _root_of(self, path: str) -> str | None:
        if not path.startswith("/") or _NO_PATH.search(path):
            return None
        return next((folder for folder in ancestors(path) if folder in self._roots), None)

    @cached_property
    def _folders_by_digest(self) -> dict[str, str]:
        names = self._checkout.git("ls-tree", "-r", "-d", "-z", "--name-only", "HEAD").split("\0")
        folders = [*self._roots, *(f"{root}/{name}" for root in self._roots for name in names if name)]
        return {hashlib.sha256(os.fsencode(folder)).hexdigest(): folder for folder in folders}
