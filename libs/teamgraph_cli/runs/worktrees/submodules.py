"""A worktree's submodules: cloned from the checkout's own, and never deleted with work in them."""

from collections.abc import Container
from pathlib import Path

from teamgraph_cli.runs.repository import git, git_paths, resolve
from teamgraph_cli.runs.trees import GITLINK
from teamgraph_core.errors import Conflict
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_core.workspace.git import GitFailed, try_git

_PATH_KEYS = r"^submodule\..*\.path$"


def check_out_submodules(source: Path, worktree: Path, changed: Container[str] = ()) -> None:
    """Check out each submodule that the checkout has checked out, with no network. Raises Conflict."""
    gitlinks = _gitlinks(worktree)
    entries = try_git(worktree, "config", "-z", "--file=.gitmodules", "--get-regexp", _PATH_KEYS) or ""
    for entry in entries.split("\0")[:-1]:
        key, _, path = entry.partition("\n")
        if path not in gitlinks or path in changed or not (source / path / ".git").exists():
            continue
        if (worktree / path / ".git").exists() and not _has_own_git_folder(worktree, path):
            raise Conflict(f"{worktree / path} is not the submodule that was checked out there. Move it away.")
        section = key.removesuffix(".path")
        # Given for this call alone, because the repository's settings are the checkout's too.
        settings = [f"{section}.url={source / path}", f"{section}.active=true", "protocol.file.allow=always"]
        options = [word for setting in settings for word in ("-c", setting)]
        try:
            git(worktree, *options, "submodule", "--quiet", "update", "--checkout", "--", path)
        except GitFailed as error:
            advice = f"Run `git submodule update` in {source}, so that it has the commit."
            raise Conflict(f"The submodule {path} cannot be checked out. {advice} {error.message}") from error
        check_out_submodules(source / path, worktree / path)


def repositories_with_work(source: Path, worktree: Path) -> list[str]:
    """List the repositories inside a worktree that hold files or commits which would be deleted with it."""
    untracked = git_paths(worktree, "ls-files", "-z", "--others", "--exclude-standard")
    found = [path.rstrip("/") for path in untracked if path.endswith("/")]
    for path in _gitlinks(worktree):
        if (worktree / path / ".git").exists():
            if not _has_own_git_folder(worktree, path) or _has_work(source / path, worktree / path):
                found.append(path)
        elif (worktree / path).is_dir() and any((worktree / path).iterdir()):
            found.append(path)  # Git does not look into a submodule that is not checked out.
    return sorted(found)


def _has_work(source: Path, submodule: Path) -> bool:
    if git(submodule, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty"):
        return True
    tips = git(submodule, "rev-list", "--no-walk", "--all").split()
    is_elsewhere = all(resolve(source, f"{tip}^{{commit}}") for tip in tips)
    return not is_elsewhere or bool(repositories_with_work(source, submodule))


def _has_own_git_folder(worktree: Path, path: str) -> bool:
    """Return whether a submodule's settings lie where no agent could have written them. Git obeys those."""
    outer, inner = find_checkout(worktree).git_folder, find_checkout(worktree / path).git_folder
    return bool(outer and inner and Path(inner).is_relative_to(outer))


def _gitlinks(worktree: Path) -> list[str]:
    entries = git_paths(worktree, "ls-files", "-z", "--stage")
    return [entry.partition("\t")[2] for entry in entries if entry.startswith(GITLINK)]
