"""The git hook that refuses a commit without a run, where the policy asks for that."""

import shlex
from pathlib import Path

from teamgraph_cli.installation import TEAMGRAPH
from teamgraph_core.workspace.checkout import Checkout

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


def _hook_path(checkout: Checkout) -> Path | None:
    folder = checkout.git("rev-parse", "--git-path", "hooks")
    return (checkout.root / folder).resolve() / "pre-commit" if folder else None


def _read(hook: Path) -> str:
    return hook.read_text(errors="replace") if hook.is_file() else ""
