"""Binding approvals to content. A seal holds what a step saw, and breaks when that changes."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from teamgraph_broker.log.state import Transaction
from teamgraph_broker.workflow.runs import SEALS, Progress, Seal
from teamgraph_contracts.operations.workflow import CheckoutContent
from teamgraph_contracts.policy.workflow import Step
from teamgraph_core.errors import Invalid
from teamgraph_core.paths import selected

_AT_START = "/start"
"""Among the seals, what differed from the base before the run began. No step can have this name."""
_PATHS_NAMED = 8
_CHANGED_KEPT = 200


class Outdated(NamedTuple):
    position: int
    paths: list[str]


def observe(transaction: Transaction, run: Progress, content: CheckoutContent) -> Progress:
    """The run with what it has changed so far. The first content that it sees gives it its base."""
    if run.base is None:
        run = run.replace(base=content.base)
        transaction.put(SEALS.of(run.id), _AT_START, Seal(files=_change(run, content)))
    elif content.base != run.base:
        raise Invalid(f"content: its base must be {run.base}. `teamgraph run content {run.id}` prints it afresh.")
    return run.replace(changed=changed_paths(run, content)[:_CHANGED_KEPT])


def changed_paths(run: Progress, content: CheckoutContent) -> list[str]:
    return sorted(_change(run, content))


def seal(transaction: Transaction, run: Progress, content: CheckoutContent) -> None:
    """Hold the current step to this content."""
    step = run.step
    read = run.files_of(step.reads) if step.on_reject else []
    documents = {file: content.documents[file] for file in read if file in content.documents}
    transaction.put(SEALS.of(run.id), step.name, Seal(files=_bound(run, step, content), documents=documents))


def unseal(transaction: Transaction, run: Progress, steps: Iterable[Step]) -> None:
    for step in steps:
        transaction.delete(SEALS.of(run.id), step.name)


def discard(transaction: Transaction, run: Progress) -> None:
    unseal(transaction, run, run.steps)
    transaction.delete(SEALS.of(run.id), _AT_START)


def first_outdated(transaction: Transaction, run: Progress, content: CheckoutContent) -> Outdated | None:
    for position, step in enumerate(run.steps):
        if sealed := transaction.get(SEALS.of(run.id), step.name):
            edited = [file for file, mark in sealed.documents.items() if content.documents.get(file) != mark]
            if paths := sorted({*edited, *_differing(sealed.files, _bound(run, step, content))}):
                return Outdated(position, paths)
    return None


def commit_problem(
    transaction: Transaction, run: Progress, content: CheckoutContent, paths: Iterable[str] = ()
) -> str | None:
    """How a commit differs from the approved change. `paths` are all that it touches, if that is known."""
    if content.committed is None:
        raise Invalid(f"content: it lacks `committed`. `teamgraph run content {run.id}` prints it afresh.")
    if foreign := [path for path in paths if not _is_within(run, path) and not selected(path, run.handoff)]:
        return f"Run {run.id} is limited to {', '.join(run.paths)}, and the commit also has {named(foreign)}."
    approved = _change(run, content)
    committed = {path: mark for path, mark in content.committed.items() if _is_within(run, path)}
    before = (transaction.get(SEALS.of(run.id), _AT_START) or Seal(files={})).files
    differing = _differing(approved, committed)
    if unapproved := [path for path in differing if path in committed]:
        return f"The commit has {named(unapproved)} in a form that run {run.id} did not approve."
    # A stray file that lay there before the run began need not be committed with it.
    if missing := [path for path in differing if before.get(path) != approved[path]]:
        return f"The commit lacks {named(missing)}, which run {run.id} approved."
    return None


def named(paths: list[str]) -> str:
    rest = len(paths[_PATHS_NAMED:])
    return ", ".join(paths[:_PATHS_NAMED]) + (f" and {rest} more" if rest else "")


def _is_within(run: Progress, path: str) -> bool:
    return selected(path, run.paths or ["**"]) and not selected(path, run.handoff)


def _change(run: Progress, content: CheckoutContent) -> dict[str, str]:
    files = content.files.items()
    return {path: mark for path, mark in files if _is_within(run, path) and not selected(path, run.scratch)}


def _bound(run: Progress, step: Step, content: CheckoutContent) -> dict[str, str]:
    return {path: mark for path, mark in _change(run, content).items() if selected(path, step.binds)}


def _differing(first: Mapping[str, str], second: Mapping[str, str]) -> list[str]:
    return sorted(path for path in first.keys() | second.keys() if first.get(path) != second.get(path))
