"""A ref for each run that keeps what its branch does not: its documents, and commits that the branch once held."""

import os
from collections.abc import Iterable
from pathlib import Path

from teamgraph_cli.runs.context import JobContext
from teamgraph_cli.runs.repository import git, git_bytes, is_ancestor, make_commit, resolve
from teamgraph_cli.runs.trees import write_tree
from teamgraph_cli.runs.worktrees.records import WorktreeRecord, archive_ref, find_record, run_key
from teamgraph_cli.text import decode
from teamgraph_contracts.operations.workflow import Run
from teamgraph_core.workspace.fingerprints import Fingerprints, fingerprints


def keep_commits(root: Path, record: WorktreeRecord, commits: Iterable[str | None], held_by: Iterable[str]) -> None:
    """Keep these commits reachable, unless the base branch or one of `held_by` has them in its history."""
    ref = archive_ref(record.key)
    known = [*held_by, ref, f"refs/heads/{record.base_branch}"]
    new = [each for each in dict.fromkeys(commits) if each and not any(is_ancestor(root, each, k) for k in known)]
    if new:
        _append(root, record, resolve(root, f"{ref}^{{tree}}") or write_tree(root, None, {}), new, "earlier commits")


def keep_documents(record: WorktreeRecord, documents: Iterable[str]) -> None:
    """Store the worktree's hand-off files, and these other documents."""
    folder, ref = record.folder, archive_ref(record.key)
    if found := document_fingerprints(record, documents):
        tree = write_tree(folder, resolve(folder, ref), found)
        if tree != resolve(folder, f"{ref}^{{tree}}"):
            _append(folder, record, tree, [], "documents")


def document_fingerprints(record: WorktreeRecord, documents: Iterable[str]) -> Fingerprints:
    """Return the fingerprints of the files in the hand-off folders, which git may ignore, and of these documents."""
    paths = set(documents)
    for handoff in record.handoff:
        for parent, _, names in os.walk(record.folder / handoff):
            paths.update(str(Path(parent, name).relative_to(record.folder)) for name in names)
    return fingerprints(record.folder, sorted(path for path in paths if _is_plain_file(record.folder, path)))


def documents_of(run: Run) -> list[str]:
    """List the files that were given with any of the run's steps, or at its start."""
    named = [run.start_file, *(run.documents or []), *(event.file for event in run.history or [])]
    return list(dict.fromkeys(filter(None, named)))


def read_documents(context: JobContext, run: Run) -> dict[str, str]:
    """Return the text of each of the run's documents, from its worktree or, once that is gone, from its ref."""
    root, key = context.checkout.root, run_key(context.connection.client.project, run)
    record = find_record(context.checkout, key)
    folder = record.folder if record and record.is_checked_out else None
    texts = {}
    for path in documents_of(run):
        if folder and _is_plain_file(folder, path):
            texts[path] = decode((folder / path).read_bytes())
        elif blob := resolve(root, f"{archive_ref(key)}:{path}"):
            texts[path] = decode(git_bytes(root, "cat-file", "blob", blob))
    return texts


def _is_plain_file(folder: Path, path: str) -> bool:
    # An agent could link to a file that only the person may read, to have it published with the run.
    file = folder / path
    return file.is_file() and file.resolve() == file and ".git" not in Path(path).parts


def _append(root: Path, record: WorktreeRecord, tree: str, commits: list[str], what: str) -> None:
    ref = archive_ref(record.key)
    previous = resolve(root, ref)
    parents = [previous, *commits] if previous else commits
    commit = make_commit(root, tree, parents, f"Keep the {what} of run {record.run}\n\n{record.title}", sign=False)
    git(root, "update-ref", ref, commit, previous or "")
