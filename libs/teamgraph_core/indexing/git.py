"""Reads commits, trees and blobs. A plain folder is given an empty repository, so that its ignore files count too."""

import os
import subprocess
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from teamgraph_core.workspace.checkout import Checkout
from teamgraph_core.workspace.git import git_process, run_git, try_git


class Commit(NamedTuple):
    id: str
    time: int


class TreeEntry(NamedTuple):
    mode: str
    blob: str
    size: int


class Git:
    def __init__(self, root: Path, options: Sequence[str], cleanup: ExitStack) -> None:
        self.root = root
        self._options = options
        self._cleanup = cleanup

    def commit(self, name: str) -> Commit | None:
        found = self._try("rev-list", "--timestamp", "--max-count=1", "--end-of-options", name, "--").split()
        return Commit(found[1], int(found[0])) if found else None

    def tip(self, branch: str) -> Commit | None:
        """Return the last commit of the local branch or of the origin's copy, whichever is later."""
        local, remote = self.commit(f"refs/heads/{branch}"), self.commit(f"refs/remotes/origin/{branch}")
        return remote if remote and (not local or self.precedes(local, remote)) else local

    def default_branch(self) -> str:
        origin_head = self._try("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
        names = filter(None, (origin_head.removeprefix("refs/remotes/origin/"), "main", "master"))
        return next((name for name in names if self.tip(name)), "")

    def precedes(self, one: Commit, other: Commit) -> bool:
        """Compare by ancestry, or by time for commits that have diverged or that this clone lacks."""
        if one.id == other.id:
            return False
        base = self._try("merge-base", "--end-of-options", one.id, other.id)
        return base == one.id if base in (one.id, other.id) else one.time < other.time

    def tree(self, commit: str, scopes: Sequence[str]) -> dict[str, TreeEntry]:
        entries = {}
        for record in self._records("--literal-pathspecs", "ls-tree", "-r", "-l", "-z", commit, "--", *scopes):
            fields, _, path = record.partition("\t")
            mode, _, blob, size = fields.split()
            entries[path] = TreeEntry(mode, blob, int(size) if size.isdigit() else 0)
        return entries

    def differences(self, scopes: Sequence[str]) -> dict[str, bool]:
        """Return the paths that differ from HEAD and are not ignored, and whether git counts each as present."""
        options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all")
        records = self._records("--literal-pathspecs", "status", *options, "--", *scopes)
        return {record[3:]: record[:2] != "D " for record in records}

    def marked_generated(self, paths: Collection[str]) -> set[str]:
        if not paths:
            return set()
        stdin = os.fsencode("".join(f"{path}\0" for path in paths))
        values = self._records("check-attr", "-z", "--stdin", "linguist-generated", stdin=stdin)[2::3]
        return {path for path, value in zip(paths, values, strict=True) if value in ("set", "true")}

    def blob(self, id: str) -> bytes:
        """Return a blob's content. Raises OSError when the repository lacks it."""
        requests, replies = self._cat_file.stdin, self._cat_file.stdout
        assert requests and replies
        requests.write(f"{id}\n".encode())
        requests.flush()
        header = replies.readline().split()
        if len(header) != 3:
            raise OSError(f"git lacks the blob {id}")
        return replies.read(int(header[2]) + 1)[:-1]

    @cached_property
    def _cat_file(self) -> subprocess.Popen[bytes]:
        process = git_process(self.root, *self._options, "cat-file", "--batch", stderr=subprocess.DEVNULL)
        return self._cleanup.enter_context(process)

    def _records(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        return os.fsdecode(run_git(self.root, *self._options, *arguments, stdin=stdin)).split("\0")[:-1]

    def _try(self, *arguments: str) -> str:
        return (try_git(self.root, *self._options, *arguments) or "").strip()


@contextmanager
def open_git(checkout: Checkout) -> Iterator[Git]:
    """Open a checkout for reading. It and the methods of `Git` raise GitFailed."""
    with ExitStack() as cleanup:
        options = []
        if checkout.git_folder is None:
            scratch = cleanup.enter_context(tempfile.TemporaryDirectory())
            run_git(scratch, "init", "--quiet", "--bare", "--template=")
            options = [f"--git-dir={scratch}", "--work-tree=."]
        yield Git(checkout.root, options, cleanup)
