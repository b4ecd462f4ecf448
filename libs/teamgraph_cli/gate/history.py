"""Where a change begins, in a full clone, a shallow one, or one that has only the change's own branch."""

import re
import subprocess
from pathlib import Path

from teamgraph_core.errors import Invalid
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_core.workspace.git import commit_index, without_repository_variables

_FETCH_S = 600
_FULL_CLONE = "Check out the full history: `fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab."


class Repository:
    """Runs git on one checkout. Inside a commit hook, it reads the index that is being committed."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._environment = without_repository_variables() | commit_index(root, find_checkout(root).git_folder)

    def read(self, *arguments: str) -> bytes:
        """Raises Invalid."""
        done = self._run(*arguments)
        if done.returncode:
            raise Invalid(f"git {arguments[0]} failed in {self._root}: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def ask(self, *arguments: str) -> str:
        """What git prints, or nothing when it fails."""
        done = self._run(*arguments)
        return "" if done.returncode else done.stdout.decode(errors="replace").strip()

    def commit(self, name: str) -> str:
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")

    def default_base(self) -> str:
        for name in ("origin/HEAD", "origin/main", "origin/master", "main", "master"):
            if self.commit(name):
                return self.ask("rev-parse", "--abbrev-ref", name)
        # A shallow clone has only the branch that was checked out.
        if named := re.match(r"ref: refs/heads/(\S+)", self.ask("ls-remote", "--symref", "origin", "HEAD")):
            return f"origin/{named[1]}"
        raise Invalid("Found no main branch to compare with. Name the branch that this change is for: --base REF.")

    def fork_point(self, base: str) -> tuple[str, str]:
        """The base's tip, and the commit at which HEAD left it. What the clone lacks is fetched. Raises Invalid."""
        if not self.commit("HEAD"):
            raise Invalid("This repository has no commit yet. --staged checks what is about to be committed.")
        is_shallow = self.ask("rev-parse", "--is-shallow-repository") == "true"
        tip = self.commit(base) or self.commit(f"origin/{base}") or self._fetch(base, is_shallow)
        if not tip:
            raise Invalid(f"The base {base!r} is not in this clone, and could not be fetched from origin.")
        for depth in ("--deepen=100", "--unshallow") if is_shallow else ():
            if not self.ask("merge-base", tip, "HEAD"):
                self._run("fetch", "--quiet", "--no-tags", depth, "origin", tip)
        if not (fork := self.ask("merge-base", tip, "HEAD")):
            raise Invalid(f"HEAD and {base} share no commit in this clone. {_FULL_CLONE if is_shallow else ''}".strip())
        return tip, fork

    def _fetch(self, base: str, is_shallow: bool) -> str:
        if base.startswith("-") or ":" in base:
            return ""
        depth = ["--depth=1"] if is_shallow else []
        failed = self._run("fetch", "--quiet", "--no-tags", *depth, "origin", base.removeprefix("origin/")).returncode
        return "" if failed else self.commit("FETCH_HEAD")

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        # A quoted path is ASCII, so it reads the same in whatever encoding its file's lines are.
        try:
            return subprocess.run(
                ["git", "--no-optional-locks", "-c", "core.quotePath=true", *arguments],
                cwd=self._root,
                env=self._environment | {"GIT_TERMINAL_PROMPT": "0"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_FETCH_S,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Invalid(f"git could not be run: {error}") from error
