"""Removes the worktrees that no open run needs."""

import contextlib

from teamgraph_cli.runs import cleanup
from teamgraph_cli.runs.context import JobContext
from teamgraph_cli.runs.jobs import run_lock
from teamgraph_cli.runs.repository import resolve
from teamgraph_cli.runs.worktrees.archive import documents_of
from teamgraph_cli.runs.worktrees.listing import LEFT_OVER, State, states
from teamgraph_cli.runs.worktrees.records import WorktreeRecord, all_records, find_record
from teamgraph_contracts.models import Model
from teamgraph_contracts.operations.shipping import RUN_SHELVED, RunShelved
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.workspace.checkout import Checkout


class Outcome(Model):
    run: int
    state: State
    path: str
    removed: bool
    branch: str | None
    """Set if the branch is still there."""
    summary: str


def remove_leftovers(url: str, checkout: Checkout, *, unknown: bool) -> list[Outcome]:
    """Put away each worktree whose run is over, and say what became of every worktree of the repository."""
    records, outcomes = all_records(checkout), []
    found = states(url, records)
    for record in records:
        state = found[record.key]
        if state in LEFT_OVER or (unknown and state == "unknown"):
            with run_lock(checkout, record.run):
                kept = _remove(checkout, record.key, state)
        else:
            kept = _why_needed(record, state)
        branch = record.branch if resolve(checkout.root, record.ref) else None
        summary = kept or f"Removed {record.path}." + (f" Its work is on the branch {branch}." if branch else "")
        outcomes.append(
            Outcome(run=record.run, state=state, path=record.path, removed=not kept, branch=branch, summary=summary)
        )
    return outcomes


def _remove(checkout: Checkout, key: str, state: State) -> str | None:
    """Remove one worktree, or return why it stays."""
    if (record := find_record(checkout, key)) is None:
        return None  # The job that held the lock has removed it.
    context = None
    with contextlib.suppress(TeamgraphError):
        context = JobContext.open(checkout)
    if context is None or context.connection.client.project != record.project:
        return cleanup.put_away(checkout, record)
    run = context.show(record.run) if state in ("landed", "cancelled") else None
    if run and run.landed and cleanup.remove_landed(context, run) is None:
        return None
    if kept := cleanup.put_away(checkout, record, documents_of(run) if run else []):
        return kept
    cleanup.drop_overlay(context.connection, record)
    if run:
        context.connection.call(RUN_SHELVED, RunShelved(id=run.id, commit=resolve(checkout.root, record.ref)))
    return None


def _why_needed(record: WorktreeRecord, state: State) -> str:
    if state == "unknown":
        return f"{record.path} stays, because {record.server} cannot be asked about the run. --unknown removes it."
    cancel = f"`teamgraph run cancel {record.run}` removes it, and keeps its branch."
    return f"{record.path} stays, because the run has not landed ({state}). {cancel}"
