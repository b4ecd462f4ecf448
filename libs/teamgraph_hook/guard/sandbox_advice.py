"""Explains what the guard allows but the sandbox does not, which would otherwise be a bare "read-only" error."""

import os

from teamgraph_core.permissions.roles import CHANGES, Role
from teamgraph_core.workspace.run_worktrees import read_marker
from teamgraph_hook.guard.access import AccessRequest
from teamgraph_hook.guard.git_queries import query_git
from teamgraph_hook.guard.sandbox import READ_ONLY_ADVICE, RUN_COMMITS_ITSELF, is_read_only
from teamgraph_hook.guard.worktrees import Worktrees, relative_to


def sandbox_advice(
    request: AccessRequest, worktrees: Worktrees, role: Role, assigned: dict[str, int], *, replaces_files: bool
) -> str:
    """Return what to do in place of a request that the sandbox would refuse, or an empty string."""
    if request.action == "git":
        return _git_advice(worktrees.holding(os.path.realpath(request.path)))
    if request.action not in ("write", "edit", "delete") or request.scope == "somewhere":
        return ""
    target = request.targets()[0]
    root = worktrees.holding(target)
    written = os.path.dirname(target) if replaces_files or request.action == "delete" else target
    # Scripts often begin by removing their last output, which is then absent or a private layer.
    is_clearing = request.action == "delete" and (not os.path.lexists(target) or os.path.ismount(target))
    if root not in (worktrees.root, *assigned) or is_clearing or not is_read_only(written):
        return ""
    assert root is not None
    if root != worktrees.root and not role.orchestrator:
        return (
            f"Your sandbox has the worktree of run {assigned[root]} read-only. End your turn now, without completing "
            "the step. You will be started in that worktree, and asked again."
        )
    path = relative_to(root, target)
    if not any(role.may(verb, path) for verb in CHANGES) and _is_ignored(root, path):
        return f"{target} cannot be changed. {READ_ONLY_ADVICE}"
    return (
        f"You may change {target}, but your sandbox has it read-only. Pipe its whole new content to "
        "`teamgraph team put PATH`, or remove it with `teamgraph team put --delete PATH`."
    )


def _is_ignored(root: str, path: str) -> bool:
    return query_git(root, "check-ignore", "--quiet", f"./{path}") is not None


def _git_advice(root: str | None) -> str:
    if root is None:
        return ""
    if read_marker(root):
        return RUN_COMMITS_ITSELF
    return (
        "Here .git is read-only. Stage and commit in one step with `teamgraph team commit -m MESSAGE "
        "[PATH]...`. For pushes and branches, ask a person."
    )
