"""Git as the jobs use it: with the person's rights, and so without the repository's hooks and filters."""

import contextlib
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from teamgraph_cli.git_hooks import NO_HOOKS
from teamgraph_core.workspace.git import GitFailed, run_git, try_git
from teamgraph_core.workspace.git_drivers import without_drivers

_OPTIONS = ("--literal-pathspecs", *NO_HOOKS, "-c", "submodule.recurse=false", "-c", "i18n.commitEncoding=UTF-8")
_READ_NO_FILE = ("for-each-ref", "ls-tree", "rev-list", "rev-parse", "symbolic-ref", "update-ref")
"""These run no filter, which saves the process that looks for filters."""
_FALLBACK_NAME, _FALLBACK_EMAIL = "Teamgraph", "teamgraph@localhost"
_SIGNING_TIMEOUT_S = 120
_STALE_LOCK_S = 10.0
_POLL_S = 0.05


def git(folder: Path, *arguments: str, stdin: str = "", variables: Mapping[str, str] | None = None) -> str:
    """Run git and return its output, without the last line's end. Raises GitFailed."""
    return os.fsdecode(git_bytes(folder, *arguments, stdin=os.fsencode(stdin), variables=variables)).removesuffix("\n")


def git_bytes(folder: Path, *arguments: str, stdin: bytes = b"", variables: Mapping[str, str] | None = None) -> bytes:
    """Run git and return its output as it is. Raises GitFailed."""
    if arguments[0] not in _READ_NO_FILE:
        variables = {**without_drivers(folder), **(variables or {})}
    return run_git(folder, *_OPTIONS, *arguments, stdin=stdin, variables=variables)


def git_paths(folder: Path, *arguments: str) -> list[str]:
    """Return the entries that a git command prints with `-z`. Raises GitFailed."""
    return git(folder, *arguments).split("\0")[:-1]


def resolve(folder: Path, revision: str) -> str | None:
    """Return the id of the object that a revision names, or None if there is none."""
    return (try_git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", revision) or "").strip() or None


def is_ancestor(folder: Path, ancestor: str, descendant: str) -> bool:
    """Return whether one commit is the other, or in its history. An unknown commit is neither."""
    return try_git(folder, "merge-base", "--is-ancestor", ancestor, descendant) is not None


def identity(folder: Path) -> dict[str, str]:
    """Return the variables that git needs to commit where it knows no name or address for the person."""
    variables = {}
    for role in ("AUTHOR", "COMMITTER"):
        if try_git(folder, "var", f"GIT_{role}_IDENT") is None:
            variables[f"GIT_{role}_NAME"] = setting(folder, "user.name") or _FALLBACK_NAME
            variables[f"GIT_{role}_EMAIL"] = setting(folder, "user.email") or _FALLBACK_EMAIL
    return variables


def make_commit(folder: Path, tree: str, parents: Sequence[str], message: str, *, sign: bool = True) -> str:
    """Make a commit as the person, and move no ref. With `sign` it follows `commit.gpgSign`. Raises GitFailed."""
    is_signed = sign and setting(folder, "--type=bool", "commit.gpgSign") == "true"
    options = ["--gpg-sign" if is_signed else "--no-gpg-sign", *(f"-p{parent}" for parent in parents)]
    try:
        commit = run_git(
            folder,
            *(*_OPTIONS, "commit-tree", *options, tree),
            stdin=f"{message.strip()}\n".encode(errors="replace"),
            variables=identity(folder),
            timeout_s=_SIGNING_TIMEOUT_S,
            terminal=is_signed,  # A key's passphrase may be asked for there.
        )
    except GitFailed as error:
        if not is_signed:
            raise
        advice = "Unlock your signing key, or set commit.gpgSign to false, and try again."
        raise GitFailed(f"The commit could not be signed. {advice} {error.message}") from error
    return commit.decode().strip()


def clear_stale_locks(locks: Iterable[Path]) -> None:
    """Remove lock files that a killed git left. A recent one may belong to a live git, so it is waited for first."""
    for lock in locks:
        deadline = time.monotonic() + _STALE_LOCK_S
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            while time.time() - lock.stat().st_mtime < _STALE_LOCK_S and time.monotonic() < deadline:
                time.sleep(_POLL_S)
            lock.unlink()


def setting(folder: Path, *arguments: str) -> str:
    """Return the value of one of git's settings, or an empty string."""
    return (try_git(folder, "config", "--get", *arguments) or "").strip()
