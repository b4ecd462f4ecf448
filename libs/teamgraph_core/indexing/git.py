"""What git knows of a working tree. A plain folder borrows an empty repository, so its ignore files count too."""

import os
import subprocess
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from teamgraph_core.errors import Invalid
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_core.workspace.git import without_repository_variables


class Commit(NamedTuple):
    id: str
    time: int


class Entry(NamedTuple):
    mode: str
    blob: str
    size: int


class Git:
    def __init__(self, root: Path, options: Sequence[str] = ()) -> None:
        self.root = root
        self._command = ["git", "--no-optional-locks", *options]
        self._blobs: subprocess.Popen[bytes] | None = None

    def commit(self, name: str) -> Commit | None:
        found = self._run(
            "rev-list", "--timestamp", "--max-count=1", "--end-of-options", name, "--", check=False
        ).split()
        return Commit(found[1], int(found[0])) if found else None

    def tip(self, branch: str) -> Commit | None:
        """The local branch or the origin's copy of it, whichever is later."""
        local, remote = self.commit(f"refs/heads/{branch}"), self.commit(f"refs/remotes/origin/{branch}")
        return remote if remote and (not local or self.precedes(local, remote)) else local

    def default_branch(self) -> str:
        of_origin = self._run("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD", check=False).strip()
        names = filter(None, (of_origin.removeprefix("refs/remotes/origin/"), "main", "master"))
        return next((name for name in names if self.tip(name)), "")

    def precedes(self, one: Commit, other: Commit) -> bool:
        """By ancestry. Commits that have diverged, or that this clone lacks, go by their times."""
        if one.id == other.id:
            return False
        base = self._run("merge-base", "--end-of-options", one.id, other.id, check=False).strip()
        return base == one.id if base in (one.id, other.id) else one.time < other.time

    def tree(self, commit: str, scopes: Sequence[str]) -> dict[str, Entry]:
        entries = {}
        for line in self._lines("--literal-pathspecs", "ls-tree", "-r", "-l", "-z", commit, "--", *scopes):
            facts, _, path = line.partition("\t")
            mode, _, blob, size = facts.split()
            entries[path] = Entry(mode, blob, int(size) if size.isdigit() else 0)
        return entries

    def differences(self, scopes: Sequence[str]) -> dict[str, bool]:
        """The paths that differ from HEAD and are not ignored, and whether git still counts each as present."""
        options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all")
        lines = self._lines("--literal-pathspecs", "status", *options, "--", *scopes)
        return {line[3:]: line[:2] != "D " for line in lines}

    def marked_generated(self, paths: Collection[str]) -> set[str]:
        if not paths:
            return set()
        listed = os.fsencode("".join(f"{path}\0" for path in paths))
        command = [*self._command, "check-attr", "-z", "--stdin", "linguist-generated"]
        values = _run(command, self.root, check=True, given=listed).split("\0")[2::3]
        return {path for path, value in zip(paths, values, strict=True) if value in ("set", "true")}

    def blob(self, id: str) -> bytes:
        """Raises OSError when the repository lacks it."""
        if self._blobs is None:
            command = [*self._command, "cat-file", "--batch"]
            self._blobs = subprocess.Popen(
                command,
                cwd=self.root,
                env=without_repository_variables(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        assert self._blobs.stdin and self._blobs.stdout
        self._blobs.stdin.write(f"{id}\n".encode())
        self._blobs.stdin.flush()
        header = self._blobs.stdout.readline().split()
        if len(header) != 3:
            raise OSError(f"git lacks the blob {id}")
        return self._blobs.stdout.read(int(header[2]) + 1)[:-1]

    def close(self) -> None:
        if self._blobs:
            self._blobs.communicate()

    def _lines(self, *arguments: str) -> list[str]:
        return self._run(*arguments).split("\0")[:-1]

    def _run(self, *arguments: str, check: bool = True) -> str:
        return _run([*self._command, *arguments], self.root, check)


@contextmanager
def open_git(checkout: Checkout) -> Iterator[Git]:
    """Raises Invalid when git is missing or refuses the repository."""
    with tempfile.TemporaryDirectory() as scratch:
        git = Git(checkout.root)
        if checkout.git_folder is None:
            _run(["git", "init", "--quiet", "--bare", "--template="], Path(scratch), check=True)
            git = Git(checkout.root, [f"--git-dir={scratch}", "--work-tree=."])
        try:
            yield git
        finally:
            git.close()


def _run(command: list[str], folder: Path, check: bool, given: bytes = b"") -> str:
    try:
        done = subprocess.run(command, cwd=folder, env=without_repository_variables(), capture_output=True, input=given)
    except FileNotFoundError as error:
        raise Invalid("Indexing needs git, which is not on PATH. Install it.") from error
    if done.returncode and check:
        raise Invalid(f"git cannot read {folder}: {done.stderr.decode(errors='replace').strip()}")
    return "" if done.returncode else os.fsdecode(done.stdout)
