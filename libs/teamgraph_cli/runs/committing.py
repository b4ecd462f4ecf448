"""The job `commit`: puts a run's approved content on its branch, as one commit on its base."""

import shlex
import tempfile
from pathlib import Path
from typing import Any

from teamgraph_cli import commit_hook
from teamgraph_cli.git_hooks import RUN_COMMIT_HOOKS
from teamgraph_cli.runs import trees
from teamgraph_cli.runs.context import JobContext
from teamgraph_cli.runs.execution import executor
from teamgraph_cli.runs.messages import SUBJECT_HINT, commit_message, run_trailer
from teamgraph_cli.runs.preparing import require_worktree
from teamgraph_cli.runs.repository import git, is_ancestor, make_commit, resolve, setting
from teamgraph_cli.runs.worktrees.archive import documents_of, keep_commits, keep_documents
from teamgraph_cli.runs.worktrees.records import WorktreeRecord, find_record, run_key
from teamgraph_cli.text import decode
from teamgraph_contracts.evidence import Evidence
from teamgraph_contracts.operations.shipping import RUN_COMMITTED, RunCommitted
from teamgraph_contracts.operations.workflow import CheckoutContent, Run
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_core.workspace.fingerprints import DELETED, Fingerprints, fingerprint_checkout
from teamgraph_core.workspace.git_drivers import skipped_filters
from teamgraph_core.workspace.run_worktrees import read_marker, write_marker

_HOOKS, _COMMIT = "git hooks", "git commit"


class _Refused(Exception):
    """The content cannot be committed as it is, and the implementer can change that."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence


def commit(context: JobContext, run: Run) -> None:
    """Commit the approved content and report it. Content that has changed since its approval is only reported."""
    folder = require_worktree(context, run)
    record = find_record(context.checkout, run_key(context.connection.client.project, run))
    assert record and run.base
    failure = None
    changed = run.changes(trees.changes(folder, run.base))
    if run.content_id(_content(folder, run)) == run.content:
        try:
            _commit(context, run, record, run.base, changed)
        except _Refused as refusal:
            failure = refusal.evidence
    context.connection.call(RUN_COMMITTED, RunCommitted(id=run.id, content=_content(folder, run), failure=failure))


def _content(folder: Path, run: Run) -> CheckoutContent:
    return CheckoutContent.parse(fingerprint_checkout(folder, run.base, run.documents or [], "head"))


def _commit(context: JobContext, run: Run, record: WorktreeRecord, base: str, changed: Fingerprints) -> None:
    folder = record.folder
    if problem := _uncommittable(folder, base, changed):
        content = run.content or ""
        raise _Refused(Evidence(command=_COMMIT, outcome="failed", duration_s=0, tail=problem, content=content))
    tree, tip = trees.write_tree(folder, base, changed), resolve(folder, record.ref)
    keep_documents(record, documents_of(run))
    if tip and _is_made(record, tip, base, tree):
        keep_commits(folder, record, [resolve(folder, "HEAD")], held_by=[tip])
        _point_at(record, tip, tree)
        return
    keep_commits(folder, record, [tip, resolve(folder, "HEAD")], held_by=[base])
    # The hooks expect what `git commit` shows them: the change staged, on the branch, on top of its parent.
    _point_at(record, base, tree)
    if not changed:
        return
    try:
        message = _run_hooks(context, run, record, tree)
        if run.changes(trees.changes(folder, base)) == changed:
            tip = make_commit(folder, tree, [base], message)
            _update_marker(folder, commit=tip)
    finally:
        # Until a new commit takes its place, the last one stays on the branch.
        git(folder, "update-ref", "-m", f"Teamgraph run {run.id}", record.ref, tip or base)
        if tip and not is_ancestor(folder, base, tip):
            git(folder, "update-ref", "--no-deref", "HEAD", base)
        git(folder, "read-tree", "--reset", tree)


def _is_made(record: WorktreeRecord, commit: str, base: str, tree: str) -> bool:
    """Return whether a commit is the one that an earlier call made, before it was killed or its report was lost."""
    marker = read_marker(record.folder)
    is_ours = marker is not None and marker.commit == commit
    return is_ours and git(record.folder, "rev-parse", f"{commit}^{{tree}}", f"{commit}^@").split() == [tree, base]


def _point_at(record: WorktreeRecord, commit: str, tree: str) -> None:
    """Put the branch at a commit, the worktree on the branch, and a tree in its index. No file changes."""
    git(record.folder, "update-ref", record.ref, commit)
    git(record.folder, "symbolic-ref", "HEAD", record.ref)
    git(record.folder, "read-tree", "--reset", tree)


def _run_hooks(context: JobContext, run: Run, record: WorktreeRecord, tree: str) -> str:
    """Run the repository's hooks where commands run, and return the message as they left it. Raises _Refused."""
    folder, message = record.folder, commit_message(run, record.project)
    hooks = commit_hook.repository_hooks(find_checkout(folder))
    if not hooks:
        return message
    context.progress(f"Running the git hooks: {', '.join(hooks)}")
    _update_marker(folder, approved_tree=tree)
    try:
        with tempfile.TemporaryDirectory(prefix="teamgraph-") as name:
            exchange = Path(name).resolve()
            given, edited = exchange / "given", exchange / "edited"
            given.write_text(message, encoding="utf-8", errors="replace")
            line = f"({RUN_COMMIT_HOOKS}) <{shlex.quote(str(given))} >{shlex.quote(str(edited))}"
            with executor(context.checkout, run, sandbox=context.sandbox, writable=[exchange]) as commands:
                result = commands.run(line, context.policy.project.command_timeout_s)
            # A hook could leave a link to a file that only the person may read.
            text = decode(edited.read_bytes()) if edited.is_file() and not edited.is_symlink() else ""
    finally:
        _update_marker(folder, approved_tree="")
    if result.outcome != "passed":
        tail = f"{result.tail}\n{SUBJECT_HINT}" if "commit-msg" in hooks else result.tail
        facts = vars(result) | {"tail": tail, "line": ", ".join(hooks), "sandboxed": commands.sandboxed}
        raise _Refused(Evidence(command=_HOOKS, content=run.content or "", **facts))
    if not text.strip():
        return message
    return text if run_trailer(record.key) in text else f"{text.rstrip()}\n\n{run_trailer(record.key)}\n"


def _uncommittable(folder: Path, base: str, changed: Fingerprints) -> str | None:
    """Say why git could not commit these files faithfully, if so."""
    for path in (path for path, value in changed.items() if value.startswith(trees.GITLINK)):
        if not git(folder, "ls-tree", base, "--", path).startswith(trees.GITLINK):
            return f"{path} is a repository of its own. Only a person can add a submodule. Remove its .git."
    # Such a filter may be what encrypts the file, and git too refuses to commit without it.
    paths = "".join(f"{path}\0" for path, value in changed.items() if value != DELETED)
    fields = git(folder, "check-attr", "-z", "--stdin", "filter", stdin=paths).split("\0")
    skipped = skipped_filters(folder)
    for path, name in zip(fields[:-1:3], fields[2::3], strict=True):
        if name in skipped and setting(folder, "--bool", f"filter.{name}.required") == "true":
            return f"{path} needs git's filter {name}, which Teamgraph does not run. Only a person can commit it."
    return None


def _update_marker(folder: Path, **fields: Any) -> None:
    if marker := read_marker(folder):
        write_marker(folder, marker._replace(**fields))
