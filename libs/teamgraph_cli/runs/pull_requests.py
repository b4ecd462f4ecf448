"""Pushes a run's branch, and opens or updates its pull request."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from teamgraph_cli.git_hooks import NO_HOOKS
from teamgraph_cli.runs.forges import Forge, ForgeName, choose_forge
from teamgraph_cli.runs.landing_state import LandingState
from teamgraph_cli.runs.repository import git, is_ancestor
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_core.workspace.git import run_git, try_git

_TIMEOUT_S = 600


@dataclass(frozen=True)
class Remote:
    root: Path
    name: str
    base_branch: str
    """The name that the base has there."""

    @classmethod
    def of(cls, root: Path, base_branch: str) -> Self:
        """Return the remote that the base follows, else origin, else the only one. Raises Invalid."""
        names = git(root, "remote").split()
        followed = _setting(root, f"branch.{base_branch}.remote")
        if followed in names:
            merged = _setting(root, f"branch.{base_branch}.merge").removeprefix("refs/heads/")
            return cls(root, followed, merged or base_branch)
        if not names:
            raise Invalid("This repository has no remote to push to. Add one with `git remote add origin URL`.")
        if names[1:] and "origin" not in names:
            follow = f"git branch -u REMOTE/{base_branch} {base_branch}"
            raise Invalid(f"There are several remotes, and none is origin. Say which with `{follow}`.")
        return cls(root, "origin" if "origin" in names else names[0], base_branch)

    @property
    def base_name(self) -> str:
        return f"{self.name}/{self.base_branch}"

    def forge(self, named: ForgeName | None) -> Forge:
        """Raises Invalid if the forge cannot be told, or its program is not installed."""
        url = re.sub(r"^(https?://)[^/]*@", r"\1", _setting(self.root, f"remote.{self.name}.url"))
        has_others = git(self.root, "remote").split() != [self.name]
        return Forge(choose_forge(url, named), self.root, url if has_others else None)

    def fetch_base(self) -> str:
        """Return the base's tip on the remote. Raises Conflict if it is not there, and GitFailed."""
        if self._tip(self.base_branch) is None:
            push = f"git push {self.name} {self.base_branch}"
            raise Conflict(f"{self.name} has no branch {self.base_branch} for a pull request to go to. Run `{push}`.")
        tracking = f"refs/remotes/{self.base_name}"
        options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc")
        self._reach("fetch", *options, "--", self.name, f"+refs/heads/{self.base_branch}:{tracking}")
        return git(self.root, "rev-parse", tracking)

    def push(self, branch: str, commit: str, state: LandingState) -> None:
        """Push this one commit. It replaces only what an earlier landing pushed. Raises Conflict and GitFailed."""
        there, notes = self._tip(branch), state.notes
        if there == commit:
            return
        is_ours = there in (None, notes.approved, *notes.updates, *notes.pushed)
        if there and not is_ours and not is_ancestor(self.root, there, commit):
            raise Conflict(
                f"{branch} on {self.name} has commits that somebody else pushed, which a push would destroy. "
                "Merge the pull request there, or delete that branch if they are not wanted."
            )
        state.note(pushed=[*notes.pushed, commit])
        if self._uses_lfs(commit):
            # Its own pre-push hook would do this, and no hook runs here.
            self._reach("lfs", "push", self.name, commit)
        lease = f"--force-with-lease=refs/heads/{branch}:{there or ''}"
        options = ("--quiet", "--no-follow-tags", "--recurse-submodules=no", lease)
        self._reach("push", *options, "--", self.name, f"{commit}:refs/heads/{branch}")

    def _uses_lfs(self, commit: str) -> bool:
        declared = try_git(self.root, "grep", "--quiet", "filter=lfs", commit, "--", "*.gitattributes")
        return declared is not None and bool(_setting(self.root, "filter.lfs.clean"))

    def _tip(self, branch: str) -> str | None:
        lines = self._reach("ls-remote", "--", self.name, f"refs/heads/{branch}").splitlines()
        return next((line.partition("\t")[0] for line in lines if line.endswith(f"\trefs/heads/{branch}")), None)

    def _reach(self, *arguments: str) -> str:
        # On the terminal, ssh may ask for a key's passphrase.
        return os.fsdecode(run_git(self.root, *NO_HOOKS, *arguments, timeout_s=_TIMEOUT_S, terminal=True))


def _setting(root: Path, key: str) -> str:
    return (try_git(root, "config", "--get", key) or "").strip()
