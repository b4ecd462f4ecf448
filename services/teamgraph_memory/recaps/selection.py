"""Decides which of a branch's sessions is the one to take up."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from teamgraph_memory.recaps.records import Record

TRACKED_BRANCH_DAYS = 4
"""Long enough for a long weekend. Nothing marks the end of work that has no branch of its own."""
_SMALL_CHANGE_FILES = 2


@dataclass(frozen=True)
class Choice:
    record: Record
    since: Record | None = None
    """The latest of the small sessions that came after it."""


def is_current(record: Record, tracked: str, now: float) -> bool:
    return record.branch not in ("", tracked) or now - record.active <= TRACKED_BRANCH_DAYS * 24 * 3600


def is_on_branch(record: Record, branch: str, tracked: str, checkout: str) -> bool:
    """Return whether a record belongs to this branch. One that has none belongs to its worktree."""
    if record.branch:
        return record.branch == branch
    return branch in ("", tracked) and record.checkout == checkout


def choose(records: Sequence[Record], running: Collection[str] = ()) -> Choice | None:
    """Return the last session that did real work, unless it is running or one that is has taken its work over."""
    ordered = sorted(records, key=lambda record: -record.active)
    stopped = [record for record in ordered if record.session not in running]
    changes = [record for record in stopped if record.files]
    # A session that changed nothing may have made a plan. One without a goal has only repeated an earlier recap.
    plans = [record for record in stopped if not record.files and record.goal and record.is_unfinished]
    latest = max([*changes, *plans], key=lambda record: record.active, default=None)
    if not (chosen := _unfinished_behind_small(changes) or latest):
        return None
    later = [record for record in ordered if record.active > chosen.active]
    if any(record.session in running and _takes_over(record, chosen) for record in later):
        return None
    if chosen.continues:
        # Back along a chain of such sessions, to the one that was given the task.
        earlier = choose([record for record in stopped if record.active < chosen.active and not record.continues])
        chosen = replace(chosen, goal=earlier.record.goal if earlier else "")
    return Choice(chosen, next((record for record in later if record in changes), None))


def _unfinished_behind_small(changes: Sequence[Record]) -> Record | None:
    """Return the latest unfinished session, if those after it made only small changes to something else."""
    for position, record in enumerate(changes):
        if record.is_unfinished:
            return None if any(_takes_over(later, record) for later in changes[:position]) else record
        if len(record.files) > _SMALL_CHANGE_FILES:
            break
    return None


def _takes_over(later: Record, earlier: Record) -> bool:
    """Return whether a session went on with an earlier one's files, its tests, or what it left to do."""
    left = set(re.findall(r"\w+", " ".join(earlier.remaining).lower()))
    names = (path.rpartition("/")[2].partition(".")[0].lower() for path in later.files)
    return (
        later.continues
        or not set(later.files).isdisjoint(earlier.files)
        or not left.isdisjoint(names)
        or (bool(earlier.exit_code) and later.exit_code == 0)
    )
