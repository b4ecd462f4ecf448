"""Commits made for the orchestrator, which cannot write `.git` from its sandbox."""

import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from teamgraph_cli.git_hooks import NO_HOOKS, RUN_COMMIT_HOOKS
from teamgraph_cli.team.writable import submodules
from teamgraph_core.client.http import Client
from teamgraph_core.client.runs import require_approved_commit
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_core.workspace.git import GitFailed, run_git

RunInSandbox = Callable[[list[str], str], subprocess.CompletedProcess[str]]
"""Runs a command, with that input, where the agent itself runs."""

_MAX_OUTPUT_CHARS = 4000


def commit(checkout: Checkout, api: Client, run: RunInSandbox, message: str, paths: Sequence[str]) -> dict[str, str]:
    """Commit the changes to these paths, or all of them. Whatever else a person had staged stays staged."""
    root = checkout.root
    if not message.strip():
        raise Invalid("A commit needs a message.")
    staged_before, known_submodules = _git(root, "write-tree"), set(submodules(checkout))
    try:
        if paths:
            _git(root, "reset", "--quiet", "--", ".")
        _git(root, "add", "--all", "--", *paths)
        if nested := set(submodules(checkout)) - known_submodules:
            raise Conflict(f"{min(nested)} is a repository of its own. Only a person can add a submodule.")
        if not _git(root, "diff", "--cached", "--name-only"):
            raise Conflict("There is nothing to commit.")
        require_approved_commit(api, checkout)
        hooks = run(["/bin/sh", "-c", RUN_COMMIT_HOOKS], f"{message.strip()}\n")
        if hooks.returncode:
            raise Conflict(f"A git hook refused the commit:\n{hooks.stderr.strip()[-_MAX_OUTPUT_CHARS:]}")
        _git(root, "commit", "--quiet", "--file=-", stdin=hooks.stdout)
    except BaseException:
        _git(root, "read-tree", "--reset", staged_before)
        raise
    if paths:
        _git(root, "read-tree", "--reset", staged_before)
        _git(root, "reset", "--quiet", "--", *paths)
    return {"commit": _git(root, "rev-parse", "HEAD"), "summary": _git(root, "show", "--shortstat", "--format=%h %s")}


def _git(root: Path, *arguments: str, stdin: str = "") -> str:
    try:
        # To sign a commit, ssh may ask for a passphrase on the terminal.
        output = run_git(root, "--literal-pathspecs", *NO_HOOKS, *arguments, stdin=stdin.encode(), terminal=True)
    except GitFailed as error:
        raise Conflict(error.message) from error
    return output.decode(errors="replace").strip()
