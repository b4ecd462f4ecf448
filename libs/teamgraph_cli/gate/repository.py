"""Finds where a change begins, in a full clone, a shallow one, or one that has only the change's own branch."""

import contextlib
import re

from teamgraph_core.errors import Invalid
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_core.workspace.git import GitFailed, commit_index, run_git

_TIMEOUT_S = 600
_FULL_CLONE = "Check out the full history: `fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab."


class Repository:
    """Runs git on one checkout. Inside a commit hook, it reads the index that is being committed."""

    def __init__(self, checkout: Checkout) -> None:
        self._root = checkout.root
        self._index = commit_index(checkout.root, checkout.git_folder)
        self._is_shallow = self.run("rev-parse", "--is-shallow-repository").strip() == b"true"

    def run(self, *arguments: str) -> bytes:
        """Return git's output. Raises GitFailed."""
        # A quoted path is ASCII, so it reads the same in whatever encoding its file's lines are.
        quoted = ("-c", "core.quotePath=true")
        # For a fetch, ssh may ask for a passphrase on the terminal.
        return run_git(self._root, *quoted, *arguments, variables=self._index, timeout_s=_TIMEOUT_S, terminal=True)

    def query(self, *arguments: str) -> str:
        """Return git's output as text, or an empty string if it fails."""
        try:
            return self.run(*arguments).decode(errors="replace").strip()
        except GitFailed:
            return ""

    def commit_id(self, name: str) -> str:
        return self.query("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")

    def default_base(self) -> str:
        for name in ("origin/HEAD", "origin/main", "origin/master", "main", "master"):
            if self.commit_id(name):
                return self.query("rev-parse", "--abbrev-ref", name)
        # A shallow clone has only the branch that was checked out.
        if named := re.match(r"ref: refs/heads/(\S+)", self.query("ls-remote", "--symref", "origin", "HEAD")):
            return f"origin/{named[1]}"
        raise Invalid("Found no main branch to compare with. Name the branch that this change is for: --base REF.")

    def fork_point(self, base: str) -> tuple[str, str]:
        """Return the base's tip and the commit at which HEAD left it, fetching what is missing. Raises Invalid."""
        if not self.commit_id("HEAD"):
            raise Invalid("This repository has no commit yet. --staged checks what is about to be committed.")
        tip = self.commit_id(base) or self.commit_id(f"origin/{base}") or self._fetch(base)
        if not tip:
            raise Invalid(f"The base {base!r} is not in this clone, and could not be fetched from origin.")
        for depth in ("--deepen=100", "--unshallow") if self._is_shallow else ():
            if not self.query("merge-base", tip, "HEAD"):
                self.query("fetch", "--quiet", "--no-tags", depth, "origin", tip)
        if not (fork := self.query("merge-base", tip, "HEAD")):
            problem = f"HEAD and {base} share no commit in this clone."
            raise Invalid(f"{problem} {_FULL_CLONE}" if self._is_shallow else problem)
        return tip, fork

    def _fetch(self, base: str) -> str:
        if base.startswith("-") or ":" in base:
            return ""
        depth = ["--depth=1"] if self._is_shallow else []
        with contextlib.suppress(GitFailed):
            self.run("fetch", "--quiet", "--no-tags", *depth, "origin", base.removeprefix("origin/"))
            return self.commit_id("FETCH_HEAD")
        return ""
