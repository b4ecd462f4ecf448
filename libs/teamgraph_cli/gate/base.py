"""Finds where a change begins, in a full clone, a shallow one, or one whose copy of the base is stale."""

import contextlib
import re
from typing import NamedTuple

from teamgraph_checks.git.repository import Repository
from teamgraph_cli.gate.pull_request import PullRequest
from teamgraph_core.errors import Invalid
from teamgraph_core.workspace.git import GitFailed

_FULL_CLONE = "Check out the full history: `fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab."


class Base(NamedTuple):
    name: str
    tip: str
    """Its latest known commit, whose rules hold."""
    fork: str
    """The commit at which HEAD left it."""
    known: list[str]
    """Commits of the base. Nothing in their history belongs to the change."""


def find_base(repository: Repository, given: str | None, pull: PullRequest) -> Base:
    """Return the base that was named, else the pull request's, else the default branch. Raises Invalid.

    What the clone lacks is fetched.
    """
    if not (head := repository.commit_id("HEAD")):
        raise Invalid("This repository has no commit yet. --staged checks what is about to be committed.")
    if (pull.target or pull.start) and given in (None, pull.target, f"origin/{pull.target}"):
        name, tip, known = _of_pull_request(repository, pull, head)
    else:
        name, tip, known = _of_name(repository, given, head)
    if not tip:
        raise Invalid(f"The base {name!r} is not in this clone, and could not be fetched from origin.")
    for depth in ("--deepen=100", "--unshallow") if repository.is_shallow else ():
        if not repository.query("merge-base", head, known[0]):
            repository.query("fetch", "--quiet", "--no-tags", depth, "origin", known[0])
    # Given several commits, git finds where the first left the nearest of the others.
    if not (fork := repository.query("merge-base", head, *known)):
        problem = f"HEAD and {name} share no commit in this clone."
        raise Invalid(f"{problem} {_FULL_CLONE}" if repository.is_shallow else problem)
    return Base(name, tip, fork, known)


def _of_pull_request(repository: Repository, pull: PullRequest, head: str) -> tuple[str, str, list[str]]:
    """A runner reuses its clone and fetches only the request's commits, so its copy of the target may be old."""
    name = f"origin/{pull.target}" if pull.target else pull.start
    parents = repository.parents(head)
    start = parents[0] if pull.head and parents[1:] == [pull.head] else pull.start
    start = repository.commit_id(start) or _fetch(repository, start)
    fetched = _fetch(repository, pull.target)
    tip = fetched or repository.commit_id(name)
    if start:
        is_behind = repository.is_ancestor(tip, start) if fetched else not repository.is_ancestor(start, tip)
        return name, start if is_behind else tip, [start]
    seen = "" if fetched else repository.commit_id(pull.seen_target)
    if seen and (not tip or repository.is_ancestor(tip, seen)):
        tip = seen
    return name, tip, [tip]


def _of_name(repository: Repository, given: str | None, head: str) -> tuple[str, str, list[str]]:
    """A branch has a local copy and one for each remote. The change may have begun at whichever is ahead."""
    name = given or repository.default_branch() or _default_on_origin(repository)
    tip = repository.commit_id(name) or repository.commit_id(f"origin/{name}") or _fetch(repository, name)
    known = [tip]
    local = given or name.removeprefix("origin/")
    if tip and repository.commit_id(f"refs/heads/{local}"):
        for copy in (f"origin/{local}", f"{local}@{{upstream}}", local):
            commit = repository.commit_id(copy)
            # A copy that already has HEAD would leave nothing to check, as on main before a push.
            if commit and commit not in known and not repository.is_ancestor(head, commit):
                known.append(commit)
                if repository.is_ancestor(tip, commit):
                    name, tip = repository.query("rev-parse", "--abbrev-ref", copy), commit
    return name, tip, known


def _default_on_origin(repository: Repository) -> str:
    """Ask origin for its default branch, since a shallow clone has only the one that was checked out."""
    if named := re.match(r"ref: refs/heads/(\S+)", repository.query("ls-remote", "--symref", "origin", "HEAD")):
        return f"origin/{named[1]}"
    raise Invalid("Found no main branch to compare with. Name the branch that this change is for: --base REF.")


def _fetch(repository: Repository, name: str) -> str:
    """Fetch a branch or commit from origin, and return its id, or an empty string."""
    if not name or name.startswith(("-", "+")) or ":" in name:
        return ""
    depth = ["--depth=1"] if repository.is_shallow else []
    with contextlib.suppress(GitFailed):
        repository.run("fetch", "--quiet", "--no-tags", *depth, "origin", name.removeprefix("origin/"))
        return repository.commit_id("FETCH_HEAD")
    return ""
