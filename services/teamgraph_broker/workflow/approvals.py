"""Binds approvals to content: each step's fingerprints are stored, and its approval is outdated when they change."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from teamgraph_broker.log.state import Transaction
from teamgraph_broker.workflow import course
from teamgraph_broker.workflow.records import APPROVED, ApprovedHashes, RunRecord
from teamgraph_contracts.evidence import changes_within, content_id
from teamgraph_contracts.operations.workflow import CheckoutContent
from teamgraph_contracts.policy.workflow import CODE, Step
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_core.paths import selected

_AT_START = "/start"
"""The key in APPROVED for what differed from the base before the run began. No step can have this name."""
_MAX_PATHS_LISTED = 8
_MAX_CHANGED_PATHS = 200


class Outdated(NamedTuple):
    position: int
    paths: list[str]


def verify(run: RunRecord, sent: CheckoutContent | None, actual: CheckoutContent | None) -> CheckoutContent | None:
    """Return the fingerprints to use. Raises Conflict if those sent differ from the checkout in a file of the run.

    Other files may differ: another run may be changing them, and each sandbox has scratch folders of its own.
    """
    if sent and actual:
        documents = [path for path, value in actual.documents.items() if sent.documents.get(path, value) != value]
        if paths := sorted({*documents, *differing(changes(run, sent), changes(run, actual))}):
            raise Conflict(
                f"content: {run.worktree or 'the checkout'} differs from these fingerprints in {format_paths(paths)}. "
                "Look at what changed, then call again with fresh ones."
            )
    return actual or sent


def changes(run: RunRecord, content: CheckoutContent) -> dict[str, str]:
    """Return the fingerprints of the changed files that belong to the run."""
    return changes_within(content.files, run.paths, run.left_out)


def content_id_of(run: RunRecord, content: CheckoutContent) -> str:
    return content_id(content.base, changes(run, content))


def track_changes(tx: Transaction, run: RunRecord, content: CheckoutContent) -> RunRecord:
    """Return the run with its changed paths brought up to date. The first content gives the run its base."""
    if run.base is None:
        run = run.replace(base=content.base, code=_code_id(run, content))
        at_start = changes_within(content.files, [] if run.branch else run.paths, run.left_out)
        tx.put(APPROVED.of(run.id), _AT_START, ApprovedHashes(files=at_start))
    require_base(run, content)
    return run.replace(changed=listed_paths(changes(run, content)), content=content_id_of(run, content))


def track_code(run: RunRecord, content: CheckoutContent) -> RunRecord:
    """Return the run with the current step noted as the one that wrote the code, if it did."""
    code = _code_id(run, content)
    wrote_code = code != run.code and course.is_working(run.step)
    return run.replace(code=code, code_step=run.step.name if wrote_code else run.code_step)


def require_base(run: RunRecord, content: CheckoutContent) -> None:
    if content.base != run.base:
        raise Invalid(f"content: its base must be {run.base}. `teamgraph run content {run.id}` prints it afresh.")


def listed_paths(paths: Iterable[str]) -> list[str]:
    return sorted(paths)[:_MAX_CHANGED_PATHS]


def bind(tx: Transaction, run: RunRecord, content: CheckoutContent) -> None:
    """Store the fingerprints that the current step covers."""
    step = run.step
    read = run.files_of(step.reads) if step.on_reject else []
    documents = {file: content.documents[file] for file in read if file in content.documents}
    tx.put(APPROVED.of(run.id), step.name, ApprovedHashes(files=_bound_files(run, step, content), documents=documents))


def revoke(tx: Transaction, run: RunRecord, steps: Iterable[Step]) -> None:
    for step in steps:
        tx.delete(APPROVED.of(run.id), step.name)


def first_outdated(tx: Transaction, run: RunRecord, content: CheckoutContent) -> Outdated | None:
    for position, step in enumerate(run.steps):
        if approved := tx.get(APPROVED.of(run.id), step.name):
            edited = [file for file, value in approved.documents.items() if content.documents.get(file) != value]
            if paths := sorted({*edited, *differing(approved.files, _bound_files(run, step, content))}):
                return Outdated(position, paths)
    return None


def commit_problem(tx: Transaction, run: RunRecord, content: CheckoutContent, paths: Iterable[str] = ()) -> str | None:
    """Say how a commit differs from the approved change, if it does. `paths` are all that it touches, if known."""
    if content.committed is None:
        raise Invalid(f"content: it lacks `committed`. `teamgraph run content {run.id}` prints it afresh.")
    if foreign := [path for path in paths if not _in_scope(run, path) and not selected(path, run.handoff)]:
        return f"Run {run.id} is limited to {', '.join(run.paths)}, and the commit also has {format_paths(foreign)}."
    approved = changes(run, content)
    committed = {path: value for path, value in content.committed.items() if _in_scope(run, path)}
    at_start = _files_at_start(tx, run)
    mismatched = differing(approved, committed)
    if unapproved := [path for path in mismatched if path in committed]:
        return f"The commit has {format_paths(unapproved)} in a form that run {run.id} did not approve."
    # A stray file that was there before the run began need not be committed with it.
    if missing := [path for path in mismatched if at_start.get(path) != approved[path]]:
        return f"The commit lacks {format_paths(missing)}, which run {run.id} approved."
    return None


def paths_problem(tx: Transaction, run: RunRecord, content: CheckoutContent) -> str | None:
    """Say which files have changed outside the run's paths since its worktree was set up, if any have."""
    at_start, files = _files_at_start(tx, run), changes_within(content.files, [], run.left_out)
    strays = sorted(path for path, value in files.items() if not _in_scope(run, path) and at_start.get(path) != value)
    if not run.branch or not strays:
        return None
    return (
        f"Run {run.id} is limited to {', '.join(run.paths)}, and its worktree also has changes to "
        f"{format_paths(strays)}. They would be tested and never committed, so undo them first."
    )


def format_paths(paths: list[str]) -> str:
    rest = len(paths[_MAX_PATHS_LISTED:])
    return ", ".join(paths[:_MAX_PATHS_LISTED]) + (f" and {rest} more" if rest else "")


def _files_at_start(tx: Transaction, run: RunRecord) -> dict[str, str]:
    stored = tx.get(APPROVED.of(run.id), _AT_START)
    return stored.files if stored else {}


def _in_scope(run: RunRecord, path: str) -> bool:
    return selected(path, run.paths or ["**"]) and not selected(path, run.handoff)


def _code_id(run: RunRecord, content: CheckoutContent) -> str:
    return content_id(content.base, changes_within(changes(run, content), CODE, []))


def _bound_files(run: RunRecord, step: Step, content: CheckoutContent) -> dict[str, str]:
    return {path: value for path, value in changes(run, content).items() if selected(path, step.binds)}


def differing(first: Mapping[str, str], second: Mapping[str, str]) -> list[str]:
    return sorted(path for path in first.keys() | second.keys() if first.get(path) != second.get(path))
