"""Manifests of a commit and of the working tree. A file's hash is its git blob id, so a clean file is never read."""

import hashlib
import os
import stat
from collections.abc import Sequence, Sized

from teamgraph_core.errors import TooLarge
from teamgraph_core.indexing.git import Git, TreeEntry
from teamgraph_core.indexing.limits import MAX_FILE_BYTES, MAX_FILES
from teamgraph_core.indexing.skipping import GENERATED, LINK, NESTED, TOO_LARGE, UNREADABLE, reason_by_path

_REASONS_BY_MODE = {"120000": LINK, "160000": NESTED}


class Lister:
    def __init__(self, git: Git, scopes: Sequence[str], exclude: Sequence[str]) -> None:
        self.scopes = list(scopes)
        self.skipped: dict[str, str] = {}
        """The reason, by path."""
        self._git = git
        self._exclude = exclude
        self._commits: dict[str, dict[str, str]] = {}
        self._on_disk: set[tuple[str, str]] = set()
        self._generated: set[str] = set()

    def of_commit(self, commit: str) -> dict[str, str]:
        if commit not in self._commits:
            tree = self._git.tree(commit, self.scopes)
            self._generated |= self._git.marked_generated(tree)
            self._commits[commit] = {path: entry.blob for path, entry in tree.items() if self._admit(path, entry)}
        _check_count(self._commits[commit])
        return self._commits[commit]

    def of_working_tree(self, head: str | None) -> dict[str, str]:
        files = dict(self.of_commit(head)) if head else {}
        differences = self._git.differences(self.scopes)
        _check_count(differences)
        self._generated |= self._git.marked_generated(differences)
        for path, present in differences.items():
            files.pop(path, None)
            self.skipped.pop(path, None)
            if path.endswith("/"):
                self.skipped[path.rstrip("/")] = NESTED
            elif present and os.path.lexists(self._git.root / path) and self._admit(path):
                data = self._read_from_disk(path)
                if data is not None:
                    files[path] = _blob_id(data, head)
                    self._on_disk.add((path, files[path]))
        _check_count(files)
        return files

    def content(self, path: str, hash: str) -> bytes | None:
        """Return a listed file's bytes, or None if it has to be skipped after all."""
        if (path, hash) in self._on_disk:
            return self._read_from_disk(path)
        try:
            return self._git.blob(hash)
        except OSError:
            self.skipped[path] = UNREADABLE
            return None

    def _admit(self, path: str, entry: TreeEntry | None = None) -> bool:
        """Return whether to index a path, and record the reason if not."""
        reason = reason_by_path(path, self._exclude)
        if not reason and entry:
            reason = _REASONS_BY_MODE.get(entry.mode) or (TOO_LARGE if entry.size > MAX_FILE_BYTES else None)
        if not reason and path in self._generated:
            reason = GENERATED
        if reason:
            self.skipped[path] = reason
        return not reason

    def _read_from_disk(self, path: str) -> bytes | None:
        file = self._git.root / path
        try:
            # A link's target is indexed under its own name if it lies in the repository, and must not be otherwise.
            if os.path.realpath(file) != str(file):
                self.skipped[path] = LINK
            elif stat.S_ISREG(file.stat().st_mode):
                with file.open("rb") as opened:
                    data = opened.read(MAX_FILE_BYTES + 1)
                if len(data) <= MAX_FILE_BYTES:
                    return data
                self.skipped[path] = TOO_LARGE
        except OSError:
            self.skipped[path] = UNREADABLE
        return None


def _blob_id(data: bytes, head: str | None) -> str:
    algorithm = "sha256" if head and len(head) == 64 else "sha1"
    return hashlib.new(algorithm, b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def _check_count(files: Sized) -> None:
    if len(files) > MAX_FILES:
        raise TooLarge(
            f"There are {len(files):,} files to index, and the limit is {MAX_FILES:,}. "
            "Index a subfolder, or leave some out in .gitignore."
        )
