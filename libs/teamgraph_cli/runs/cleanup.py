"""Removes runs' worktrees. Whatever a worktree holds is first on a branch or a ref, or else the worktree stays."""

import contextlib
from collections.abc import Iterable, Sequence

from teamgraph_cli.connection import Connection
from teamgraph_cli.runs import trees
from teamgraph_cli.runs.context import JobContext
from teamgraph_cli.runs.messages import shelf_message
from teamgraph_cli.runs.repository import git, is_ancestor, make_commit, resolve
from teamgraph_cli.runs.worktrees import folders, ignored
from teamgraph_cli.runs.worktrees.archive import document_fingerprints, documents_of, keep_commits, keep_documents
from teamgraph_cli.runs.worktrees.records import WorktreeRecord, find_record, run_key
from teamgraph_cli.runs.worktrees.submodules import repositories_with_work
from teamgraph_cli.team.folders import forget_worktree
from teamgraph_contracts.operations.indexing import CODE_DROP_OVERLAY, DropOverlay
from teamgraph_contracts.operations.shipping import RUN_SHELVED, RunShelved
from teamgraph_contracts.operations.workflow import Run
from teamgraph_core.errors import Conflict, TeamgraphError
from teamgraph_core.excerpts import shortened
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_core.workspace.fingerprints import Fingerprints
from teamgraph_core.workspace.git import GitFailed
from teamgraph_core.workspace.run_worktrees import read_marker

_MAX_PATHS_LISTED = 5
_MAX_REASON_CHARS = 3000
_MAX_ATTEMPTS = 3


def shelve(context: JobContext, run: Run) -> None:
    """The job `shelve`: commit a cancelled run's work on its branch, remove its worktree, and report that."""
    record = find_record(context.checkout, run_key(context.connection.client.project, run))
    kept = None
    if record:
        kept = put_away(context.checkout, record, documents_of(run))
    if record and not kept:
        drop_overlay(context.connection, record)
    # A run that was never prepared has a branch's name, and a branch of that name would be somebody else's.
    branch = record.branch if record else run.branch if run.worktree else None
    commit = resolve(context.checkout.root, f"refs/heads/{branch}") if branch else None
    context.connection.call(RUN_SHELVED, RunShelved(id=run.id, commit=commit, kept=kept))


def remove_landed(context: JobContext, run: Run) -> str | None:
    """Remove a landed run's worktree and branch, and report that. If they hold more than has landed, say what."""
    checkout, root = context.checkout, context.checkout.root
    record = find_record(checkout, run_key(context.connection.client.project, run))
    if record:
        landed = [commit for commit in (run.landed, run.commit) if commit and resolve(root, f"{commit}^{{commit}}")]
        try:
            record.repair(checkout)
            if record.stage == "ready":
                _require_all_landed(checkout, record, landed)
                if record.is_checked_out:
                    keep_documents(record, documents_of(run))
            _remove(checkout, record, landed)
        except (Conflict, GitFailed, OSError) as error:
            return _why_it_stays(record, error)
        drop_overlay(context.connection, record)
    if run.worktree:
        context.connection.call(RUN_SHELVED, RunShelved(id=run.id, commit=run.landed))
    return None


def put_away(checkout: Checkout, record: WorktreeRecord, documents: Sequence[str] = ()) -> str | None:
    """Commit what a worktree holds on its branch, and remove it. A branch with no work goes too.

    Returns why the worktree stays, if it does. This needs no server.
    """
    try:
        record.repair(checkout)
        if record.stage == "ready" and record.is_checked_out:
            _commit_everything(record, documents)
        if record.stage == "ready":
            _require_removable(checkout, record)
        _remove(checkout, record, [])
    except (Conflict, GitFailed, OSError) as error:
        return _why_it_stays(record, error)
    return None


def drop_overlay(connection: Connection, record: WorktreeRecord) -> None:
    """Take a removed worktree's files out of the index. If memory is away, they expire."""
    with contextlib.suppress(TeamgraphError):
        connection.call(CODE_DROP_OVERLAY, DropOverlay(checkout=Checkout(record.path, None).id))


def _commit_everything(record: WorktreeRecord, documents: Sequence[str]) -> None:
    """Commit until nothing is left, since an agent may not have stopped writing yet."""
    folder = record.folder
    for _ in range(_MAX_ATTEMPTS):
        tip = resolve(folder, record.ref)
        head = resolve(folder, "HEAD") or tip or record.base
        changed = _uncommitted(record, head, documents)
        if head == tip and not changed:
            if _documents(record, documents) and tip != record.base:
                keep_documents(record, documents)
            return
        # After a failed landing, or an agent's `git switch`, the branch has commits that HEAD lacks.
        parents = [head, tip] if tip and not is_ancestor(folder, tip, head) else [head]
        commit, tree = head, trees.write_tree(folder, head, changed)
        if changed or len(parents) > 1:
            commit = make_commit(folder, tree, parents, shelf_message(record.title, record.key), sign=False)
        git(folder, "update-ref", record.ref, commit, tip or "")
        git(folder, "symbolic-ref", "HEAD", record.ref)
        git(folder, "read-tree", "--reset", tree)
    raise Conflict("Its files keep changing. Stop what runs in it, then run `teamgraph run clean`.")


def _uncommitted(record: WorktreeRecord, head: str, documents: Sequence[str]) -> Fingerprints:
    """Return all that a commit can hold and HEAD lacks: the change, files outside the run's paths, and documents."""
    changed = trees.changes(record.folder, head, record.left_out)
    written = _documents(record, documents)
    entries = git(record.folder, "ls-tree", "-rz", head, "--", *written).split("\0")[:-1] if written else []
    committed = {path: about.replace(" blob ", " ") for about, _, path in (each.partition("\t") for each in entries)}
    changed |= {path: value for path, value in written.items() if value != committed.get(path)}
    return {path: value for path, value in changed.items() if not value.startswith(trees.GITLINK)}


def _documents(record: WorktreeRecord, documents: Sequence[str]) -> Fingerprints:
    """Return the documents that were written in the worktree, and not just copied there."""
    baseline = marker.baseline if (marker := read_marker(record.path)) else {}
    found = document_fingerprints(record, documents)
    return {path: value for path, value in found.items() if value != baseline.get(path)}


def _require_all_landed(checkout: Checkout, record: WorktreeRecord, landed: Sequence[str]) -> None:
    advice = "`teamgraph run clean` keeps that on the branch, and removes the worktree."
    _require_removable(checkout, record)
    if not _is_contained(checkout, record, landed):
        raise Conflict(f"Its branch {record.branch} has commits that did not land. {advice}")
    if record.is_checked_out:
        # The worktree holds the change as it was approved, or as it landed on a later base.
        commits = dict.fromkeys([*landed, resolve(checkout.root, record.ref) or record.base])
        differing = [set(trees.changes(record.folder, commit, record.left_out)) for commit in commits]
        if paths := set.intersection(*differing):
            raise Conflict(f"It has changes that did not land, in {_listed(paths)}. {advice}")


def _require_removable(checkout: Checkout, record: WorktreeRecord) -> None:
    """Raise Conflict if the folder holds what no commit of this repository can."""
    advice = "Move what you need out of it and delete it, then run `teamgraph run clean`."
    if record.is_checked_out:
        if paths := repositories_with_work(checkout.root, record.folder):
            raise Conflict(f"It has work in a repository or submodule of its own: {_listed(paths)}. {advice}")
    elif record.folder.exists() and not folders.is_anothers(record) and any(record.folder.iterdir()):
        raise Conflict(f"Git does not know it as a worktree. {advice}")


def _is_contained(checkout: Checkout, record: WorktreeRecord, landed: Sequence[str]) -> bool:
    """Return whether the branch has nothing of its own: its base, or one of the landed commits, has all of it."""
    tip = resolve(checkout.root, record.ref)
    holders = [*landed, record.base, f"refs/heads/{record.base_branch}"]
    return tip is None or any(is_ancestor(checkout.root, tip, holder) for holder in holders)


def _remove(checkout: Checkout, record: WorktreeRecord, landed: Sequence[str]) -> None:
    root = checkout.root
    if record.stage == "ready" and record.is_checked_out:
        ignored.put_back(record.folder)
        # Not on the branch, which may be pushed: a file can be ignored because it holds a secret.
        if unseen := ignored.ignored_sources(record.folder, record.left_out):
            keep_documents(record, unseen)
    if record.stage != "removing":
        keep_commits(root, record, [folders.last_head(checkout, record)], held_by=[record.ref, *landed])
        # A folder that is half deleted must not be taken for a change that deletes those files.
        record = record.replace(stage="removing").save(checkout)
    folders.remove_worktree(checkout, record)
    forget_worktree(checkout, record.folder)
    if resolve(root, record.ref) and _is_contained(checkout, record, landed):
        with contextlib.suppress(GitFailed):  # A person has it checked out.
            git(root, "branch", "--quiet", "--delete", "--force", record.branch)
    record.delete(checkout)


def _why_it_stays(record: WorktreeRecord, error: Exception) -> str:
    return shortened(f"The worktree {record.path} stays. {error}", _MAX_REASON_CHARS)


def _listed(paths: Iterable[str]) -> str:
    names = [path.encode(errors="backslashreplace").decode() for path in sorted(paths)]
    rest = len(names[_MAX_PATHS_LISTED:])
    return ", ".join(names[:_MAX_PATHS_LISTED]) + (f" and {rest} more" if rest else "")
