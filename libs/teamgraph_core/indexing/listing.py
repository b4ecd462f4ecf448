"""Manifests of a commit and of the working tree. A file's hash is its git blob id, so a clean file is never read."""

import hashlib
import os
import stat
from collections.abc import Sequence
from typing import TypeVar

from teamgraph_core.errors import TooLarge
from teamgraph_core.indexing.git import Entry, Git
from teamgraph_core.indexing.limits import MAX_FILE_BYTES, MAX_FILES
from teamgraph_core.indexing.skipping import (
    GENERATED,
    LINK,
    NESTED,
    TOO_LARGE,
    UNREADABLE,
    reason_by_content,
    reason_by_path,
)

T = TypeVar("T")

_REASONS_BY_MODE = {"120000": LINK, "160000": NESTED}


class Lister:
    def __init__(self, git: Git, scopes: Sequence[str], exclude: Sequence[str]) -> None:
        self._git = git
        self._scopes = scopes
        self._exclude = exclude
        self._commits: dict[str, dict[str, str]] = {}
        self._on_disk: set[tuple[str, str]] = set()
        self._generated: set[str] = set()
        self.skipped: dict[str, str] = {}
        """The reason, by path."""

    def of_commit(self, commit: str) -> dict[str, str]:
        if commit not in self._commits:
            tree = self._git.tree(commit, self._scopes)
            self._generated |= self._git.marked_generated(tree)
            self._commits[commit] = {
                path: entry.blob for path, entry in tree.items() if self._admits(path, _by_entry(entry))
            }
        return _within_limit(self._commits[commit])

    def of_working_tree(self, head: str | None) -> dict[str, str]:
        files = dict(self.of_commit(head)) if head else {}
        differences = _within_limit(self._git.differences(self._scopes))
        self._generated |= self._git.marked_generated(differences)
        for path, present in differences.items():
            files.pop(path, None)
            self.skipped.pop(path, None)
            if path.endswith("/"):
                self.skipped[path.rstrip("/")] = NESTED
            elif present and os.path.lexists(self._git.root / path) and self._admits(path, None):
                data = self._from_disk(path)
                if data is not None and self._admits(path, reason_by_content(path, data)):
                    files[path] = _blob_id(data, head)
                    self._on_disk.add((path, files[path]))
        return _within_limit(files)

    def content(self, path: str, hash: str) -> bytes | None:
        """None for a file that turns out to be one to skip."""
        try:
            data = self._from_disk(path) if (path, hash) in self._on_disk else self._git.blob(hash)
        except OSError:
            self.skipped[path] = UNREADABLE
            return None
        if data is not None and self._admits(path, reason_by_content(path, data)):
            return data
        for files in self._commits.values():
            if files.get(path) == hash:
                del files[path]
        return None

    def _admits(self, path: str, reason: str | None) -> bool:
        reason = reason_by_path(path, self._exclude) or reason or (GENERATED if path in self._generated else None)
        if reason:
            self.skipped[path] = reason
        return not reason

    def _from_disk(self, path: str) -> bytes | None:
        file = self._git.root / path
        try:
            # A link's target is indexed under its own name if it lies in the repository, and must not be otherwise.
            if os.path.realpath(file) != str(file):
                self.skipped[path] = LINK
            elif stat.S_ISREG(file.stat().st_mode):
                with file.open("rb") as opened:
                    return opened.read(MAX_FILE_BYTES + 1)
        except OSError:
            self.skipped[path] = UNREADABLE
        return None


def _by_entry(entry: Entry) -> str | None:
    return _REASONS_BY_MODE.get(entry.mode) or (TOO_LARGE if entry.size > MAX_FILE_BYTES else None)


def _blob_id(data: bytes, head: str | None) -> str:
    algorithm = "sha256" if head and len(head) == 64 else "sha1"
    return hashlib.new(algorithm, b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def _within_limit(files: dict[str, T]) -> dict[str, T]:
    if len(files) > MAX_FILES:
        raise TooLarge(
            f"There are {len(files):,} files to index, and the limit is {MAX_FILES:,}. "
            "Index a subfolder, or leave some out in .gitignore."
        )
    return files
