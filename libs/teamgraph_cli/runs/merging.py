"""Applies a run's change to another commit. All of it happens in git's object store, and no file is touched."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from teamgraph_cli.git_hooks import NO_HOOKS
from teamgraph_cli.runs import repository
from teamgraph_core.errors import Invalid
from teamgraph_core.workspace.git import GitFailed, git_process
from teamgraph_core.workspace.git_drivers import without_drivers

_OLDEST_GIT = (2, 38)
"""The first with `merge-tree --write-tree`."""
_CONFLICTED = 1
_MAX_COMMITS_SEARCHED = 200
_MARKER = r"^(<{7,}|>{7,}|\|{7,}|={7,})( .*)?\r?$"
_OWN_MARKER = re.compile(r"^[<>]{7,} (this-run|base)-0-g[0-9a-f]{12}", re.MULTILINE)


class Change(NamedTuple):
    parent: str
    commit: str


class Merge(NamedTuple):
    tree: str
    """Text that conflicts has markers. Of a binary file it holds the run's version."""
    conflicts: dict[str, str]
    """What happened, by path."""


def require_merge_tree(folder: Path) -> None:
    version = repository.git(folder, "version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
        raise Invalid(f"Landing needs git {'.'.join(map(str, _OLDEST_GIT))} or later, and this is {version}.")


def tree_of(folder: Path, commit: str) -> str:
    return repository.git(folder, "rev-parse", f"{commit}^{{tree}}")


def apply_change(folder: Path, change: Change, onto: str) -> Merge:
    """Return what a cherry-pick of the change would give."""
    if onto == change.parent:
        return Merge(tree_of(folder, change.commit), {})
    # The base may have been rewritten. With this stand-in, the merge base is the change's parent all the same.
    stand_in = repository.make_commit(folder, tree_of(folder, onto), [change.parent], "Stand-in", sign=False)
    # Git writes these names into the markers, and reads them as it does the output of `git describe`.
    sides = (f"this-run-0-g{change.commit[:12]}", f"base-0-g{stand_in[:12]}")
    arguments = (*NO_HOOKS, "merge-tree", "--write-tree", "--name-only", "-z", *sides)
    with git_process(folder, *arguments, variables=without_drivers(folder) | {"LC_ALL": "C"}) as process:
        output, errors = process.communicate()
    if process.returncode not in (0, _CONFLICTED) or not output:
        raise GitFailed(f"git could not merge in {folder}: {errors.decode(errors='replace').strip()[:500]}")
    tree, *fields = os.fsdecode(output).split("\0")
    return Merge(tree, _read_conflicts(fields) if process.returncode == _CONFLICTED else {})


def find_change(folder: Path, change: Change, tip: str) -> str | None:
    """Return the commit at which a branch took the change, whether merged, rebased or squashed, or None."""
    if repository.is_ancestor(folder, change.commit, tip):
        return change.commit
    paths = repository.git(folder, "diff-tree", "-r", "--name-only", change.parent, change.commit)
    # Paths go through the input, as there may be thousands. Git cannot read back the ones that it quoted.
    limit = "" if '"' in paths else f"--\n{paths}\n"
    # A commit that does not descend from the parent may merely predate what the change takes out.
    listing = (
        "rev-list",
        "--ancestry-path",
        "--topo-order",
        "--reverse",
        f"--max-count={_MAX_COMMITS_SEARCHED}",
        "--stdin",
    )
    touching = repository.git(folder, *listing, stdin=f"{tip}\n^{change.parent}\n{limit}").split()
    # The tip alone would not do: a later commit may have edited the same lines, or reverted them on purpose.
    for commit in dict.fromkeys([*touching, tip]):
        if apply_change(folder, change, commit) == Merge(tree_of(folder, commit), {}):
            return commit
    return None


def count_markers(folder: Path, revision: str, path: str) -> int:
    """Count a file's lines that look like conflict markers, as the underline of a heading may."""
    return len(re.findall(_MARKER.encode(), _read(folder, revision, path), re.MULTILINE))


def count_own_markers(text: str) -> int:
    """Count the conflict markers that a landing wrote."""
    return len(_OWN_MARKER.findall(text))


def leftover_markers(folder: Path, change: Change, allowed: dict[str, int]) -> list[str]:
    """Return the files of the change that still hold markers of an earlier landing's conflict.

    `allowed` has the files that conflicted, each with the number of look-alikes that it had before.
    """
    search = ("diff-tree", "-r", "-z", "--name-only", "--text", "-G^(<{7}|>{7}|[|]{7}|={7})", *change)
    return [
        path
        for path in repository.git_paths(folder, *search)
        if count_own_markers(os.fsdecode(_read(folder, change.commit, path)))
        > count_own_markers(os.fsdecode(_read(folder, change.parent, path)))
        or (path in allowed and count_markers(folder, change.commit, path) > allowed[path])
    ]


def _read(folder: Path, revision: str, path: str) -> bytes:
    try:
        return repository.git_bytes(folder, "cat-file", "blob", f"{revision}:{path}")
    except GitFailed:
        return b""


def _read_conflicts(fields: list[str]) -> dict[str, str]:
    """Read the conflicted paths, then an empty field, then records of: a count, that many paths, a kind, a message."""
    end = fields.index("")
    unmerged, records = fields[:end], fields[end + 1 : -1]
    messages: dict[str, str] = {}
    while records:
        count = int(records[0])
        paths, (kind, message) = records[1 : count + 1], records[count + 1 : count + 3]
        records = records[count + 3 :]
        if kind.startswith("CONFLICT"):
            for path in [path for path in paths if path in unmerged] or paths[:1]:
                messages.setdefault(path, _explain(kind, message))
    return dict.fromkeys(unmerged, "both sides changed it") | messages


def _explain(kind: str, message: str) -> str:
    if kind == "CONFLICT (binary)":
        return "both sides changed this binary file. It holds this run's version, without the base's change"
    if kind == "CONFLICT (contents)":
        return "both sides changed the same lines, which conflict markers show"
    sentence = re.sub(r"^CONFLICT \(.*?\): ", "", " ".join(message.split()))
    sentence = re.sub(r"Version \S+ of .* left in tree", "The modified version is in the worktree", sentence)
    return re.sub(r"(?<![~\w])(this-run|base)-0-g[0-9a-f]{12}", _name_side, sentence).rstrip(".")


def _name_side(label: re.Match[str]) -> str:
    return "this run" if label[1] == "this-run" else "the base"
