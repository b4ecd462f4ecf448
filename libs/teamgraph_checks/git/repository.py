"""Runs git on one repository, and reads its files through one process."""

import contextlib
import os
import subprocess
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Self

from teamgraph_core.workspace.git import GitFailed, git_process, run_git

_TIMEOUT_S = 600
_USUAL_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


class Repository:
    """Use it in a `with` block, which ends the process that reads files."""

    def __init__(self, root: Path, variables: Mapping[str, str] | None = None) -> None:
        self.root = root
        self.variables = dict(variables or {})
        """Git's environment variables, which may name another index or object store."""
        self.timeout_s: float = _TIMEOUT_S
        self._processes = contextlib.ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # Closing the input of a reader that has died flushes into a broken pipe.
        with contextlib.suppress(BrokenPipeError):
            self._processes.close()

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Return git's output. Raises GitFailed."""
        # A quoted path is ASCII, so it reads the same in whatever encoding its file's lines are.
        quoted = ("-c", "core.quotePath=true", *arguments)
        # For a fetch, ssh may ask for a passphrase on the terminal.
        return run_git(
            self.root, *quoted, stdin=stdin, variables=self.variables, timeout_s=self.timeout_s, terminal=True
        )

    def query(self, *arguments: str) -> str:
        """Return git's output as text, or an empty string if it fails."""
        try:
            return self.run(*arguments).decode(errors="replace").strip()
        except GitFailed:
            return ""

    def commit_id(self, name: str) -> str:
        """Return the id of the commit that a name stands for, or an empty string."""
        return self.query("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")

    def parents(self, commit: str) -> list[str]:
        """Return a commit's parents, including those that a shallow clone lacks."""
        headers = self.query("cat-file", "commit", commit).partition("\n\n")[0]
        return [line.removeprefix("parent ") for line in headers.split("\n") if line.startswith("parent ")]

    def is_ancestor(self, commit: str, descendant: str) -> bool:
        """Return whether the commit with this id is in the other's history, or is the other itself."""
        return self.query("merge-base", commit, descendant) == commit

    def git_path(self, name: str) -> Path:
        """Return where a file of the git folder is, which differs in a linked worktree."""
        return self.root / os.fsdecode(self.run("rev-parse", "--git-path", name)).removesuffix("\n")

    def default_branch(self) -> str:
        """Return the name of the branch that changes are merged into, or an empty string if this clone has none."""
        found = next(filter(self.commit_id, _USUAL_DEFAULT_BRANCHES), "")
        return found and (self.query("rev-parse", "--abbrev-ref", found) or found)

    @cached_property
    def is_shallow(self) -> bool:
        return self.run("rev-parse", "--is-shallow-repository").strip() == b"true"

    @cached_property
    def empty_tree(self) -> str:
        return self.run("hash-object", "-t", "tree", "--stdin").decode().strip()

    def blob(self, name: str) -> bytes | None:
        """Return the file that an id or `COMMIT:PATH` names, or None if there is no such file. Raises GitFailed."""
        if "\n" in name or "\0" in name:
            return None
        requests, replies = self._reader.stdin, self._reader.stdout
        assert requests and replies
        with contextlib.suppress(BrokenPipeError):
            requests.write(f"{name}\n".encode(errors="replace"))
            requests.flush()
        if not (header := replies.readline().split()):
            raise GitFailed(f"git could not read {name} in {self.root}. The clone may be partial or damaged.")
        if not header[-1].isdigit():
            return None
        content = replies.read(int(header[-1]) + len(b"\n"))[:-1]
        return content if header[-2] == b"blob" else None

    @cached_property
    def _reader(self) -> "subprocess.Popen[bytes]":
        reader = git_process(self.root, "cat-file", "--batch", variables=self.variables, stderr=subprocess.DEVNULL)
        return self._processes.enter_context(reader)
