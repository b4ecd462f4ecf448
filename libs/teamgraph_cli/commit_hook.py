"""The git hook that refuses a commit without a run, where the policy asks for that."""

import os
import shlex
from pathlib import Path

from teamgraph_cli.installation import TEAMGRAPH
from teamgraph_core.errors import Conflict
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_core.workspace.fingerprints import staged_changes
from teamgraph_core.workspace.run_worktrees import read_marker

_MARKER = "# Teamgraph wrote this, because teamgraph.toml sets workflow.required_for_commit."
_CHECK = "run check-commit"


def install(checkout: Checkout) -> str | None:
    """Write the hook. Where the repository has hooks of its own, return what the user has to do instead."""
    hook = _hook_path(checkout)
    if hook is None or (_CHECK in _read(hook) and _MARKER not in _read(hook)):
        return None
    is_private = hook.is_relative_to((checkout.root / checkout.git("rev-parse", "--git-common-dir")).resolve())
    if not is_private or ((hook.exists() or hook.is_symlink()) and _MARKER not in _read(hook)):
        return f"To have `git commit` refused without a run, add `teamgraph {_CHECK} || exit` to {hook}."
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\n{_MARKER}\nexec {shlex.join(TEAMGRAPH)} {_CHECK}\n")
    hook.chmod(0o755)
    return None


def remove(checkout: Checkout) -> None:
    if (hook := _hook_path(checkout)) and _MARKER in _read(hook):
        hook.unlink()


def repository_hooks(checkout: Checkout) -> list[str]:
    """List the hooks that git would run for a commit, less the one that Teamgraph wrote."""
    pre_commit = _hook_path(checkout)
    hooks = [pre_commit, pre_commit.with_name("commit-msg")] if pre_commit else []
    return [hook.name for hook in hooks if os.access(hook, os.X_OK) and _MARKER not in _read(hook)]


def is_runs_own_commit(checkout: Checkout) -> bool:
    """Return whether Teamgraph is committing what is staged. That needs no server, which a hook's sandbox lacks."""
    marker = read_marker(checkout.folder)
    tree = marker.approved_tree if marker else ""
    return bool(tree) and not staged_changes(checkout.root, tree)


def explain_refusal(checkout: Checkout, refusal: Conflict, *, has_worktrees: bool) -> Conflict:
    """Return the refusal of a commit, with what to do instead where runs have worktrees."""
    if marker := read_marker(checkout.folder):
        return Conflict(
            f"This is the worktree of run {marker.run}. Leave the change uncommitted, and complete the step: "
            "Teamgraph commits it once it is approved."
        )
    advice = " An agent's change is committed by its run. For your own work: git commit --no-verify"
    return Conflict(f"{refusal.message}{advice}") if has_worktrees else refusal


def _hook_path(checkout: Checkout) -> Path | None:
    folder = checkout.git("rev-parse", "--git-path", "hooks")
    return (checkout.root / folder).resolve() / "pre-commit" if folder else None


def _read(hook: Path) -> str:
    return hook.read_text(errors="replace") if hook.is_file() else ""
