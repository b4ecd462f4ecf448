"""Asks git whether the work that was done on a branch has been merged, or has gone with the branch."""

from collections.abc import Sequence

from teamgraph_core.workspace.checkout import Checkout

_MAX_COMPARED_COMMITS = 200
_MAX_PATHS = 200
_LOG = ("log", "--no-show-signature")
_PATCH = ("--patch", "--unified=0", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames")
"""Without lines of context, a patch stays the same when the code around it has changed."""


def is_closed(checkout: Checkout, branch: str, tracked: str, worked_at: float, files: Sequence[str]) -> bool:
    """Return whether work on these files, last done on `branch` at that time, is merged or its branch deleted."""
    own, theirs = ([f"refs/heads/{name}", f"refs/remotes/origin/{name}"] for name in (branch, tracked))
    listing = checkout.git("for-each-ref", "--format=%(refname) %(objectname) %(upstream:track)", *own, *theirs)
    refs = {name: rest for name, *rest in map(str.split, listing.splitlines())}
    if not (ref := next((name for name in own if name in refs), None)):
        return branch != checkout.branch  # A branch has no ref until its repository's first commit.
    if not (targets := {refs[name][0] for name in theirs if name in refs}):
        return False
    tip, reflog = refs[ref][0], _reflog(checkout, ref)
    unmerged = list(map(int, checkout.git(*_LOG, "--format=%at", tip, "--not", *targets, "--").split()))
    if all(time > worked_at for time in unmerged) and _was_created_after(checkout, reflog, worked_at):
        return True  # The branch was deleted, and its name used again.
    if unmerged:
        is_merged = "[gone]" in refs[ref] or any(_was_copied_to(checkout, tip, target) for target in targets)
    else:
        # The tracked branch also holds all of a branch on which nothing has been committed yet.
        had_commits = any(action.startswith("commit") for _, action in reflog)
        is_merged = had_commits or not any(_is_on_mainline(checkout, tip, target) for target in targets)
    return is_merged and not _has_uncommitted(checkout, branch, files)


def _reflog(checkout: Checkout, ref: str) -> list[tuple[int, str]]:
    """Return when a ref moved and why, newest first."""
    lines = checkout.git(*_LOG, "--walk-reflogs", "--date=unix", "--format=%gd %gs", ref, "--").splitlines()
    entries = (line.partition(" ") for line in lines)
    return [(int(selector.rpartition("{")[2].rstrip("}")), action) for selector, _, action in entries]


def _was_created_after(checkout: Checkout, reflog: Sequence[tuple[int, str]], time: float) -> bool:
    """Return whether this clone existed at that time, and the branch with this reflog did not."""
    if not reflog or reflog[-1][0] <= time or not reflog[-1][1].startswith("branch: Created"):
        return False
    return any(moved <= time for moved, _ in _reflog(checkout, "HEAD"))


def _is_on_mainline(checkout: Checkout, commit: str, target: str) -> bool:
    """Return whether the target once stood at this commit, and did not gain it through a merge."""
    if commit == target:
        return True
    later = checkout.git("rev-list", "--first-parent", "--parents", f"{commit}..{target}", "--").splitlines()
    return bool(later) and later[-1].split()[1:2] == [commit]


def _has_uncommitted(checkout: Checkout, branch: str, files: Sequence[str]) -> bool:
    """Return whether the files have changes in the branch's worktree, or the branch has any in a stash."""
    if not files:
        return False
    folder = checkout.git("for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}") or checkout.folder
    if checkout.git("-C", folder, "--literal-pathspecs", "status", "--porcelain", "--", *files[:_MAX_PATHS]):
        return True
    stashes = checkout.git("stash", "list", "--format=%gs").splitlines()
    return any(stash.startswith((f"WIP on {branch}:", f"On {branch}:")) for stash in stashes)


def _was_copied_to(checkout: Checkout, tip: str, target: str) -> bool:
    """Return whether the target has the branch's changes in other commits, as after a squash or a rebase merge."""
    if not (base := checkout.git("merge-base", tip, target)):
        return False
    paths = checkout.git("diff", "--name-only", "--no-renames", "-z", base, tip, "--").split("\0")[:-1][:_MAX_PATHS]
    if not paths:
        return False

    def patches(*arguments: str) -> str:
        return checkout.git("--literal-pathspecs", *arguments, "--", *paths)

    def ids(text: str) -> set[str]:
        return set(checkout.git("patch-id", "--stable", stdin=f"{text}\n").split()[::2])

    log = (*_LOG, *_PATCH, "--no-merges", "--format=commit %H", f"--max-count={_MAX_COMPARED_COMMITS}")
    if not (theirs := patches(*log, f"{base}..{target}")):
        return False
    if not patches("diff", "--name-only", tip, target):
        return True
    copies = ids(theirs)
    forms = (("diff", *_PATCH, base, tip), (*log, f"{base}..{tip}"))
    return any((ours := ids(patches(*form))) and ours <= copies for form in forms)
