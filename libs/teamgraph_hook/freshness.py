"""Keeps a briefing true of the checkout, whoever changed it.

When something has changed since the checkout was indexed, the index catches up and memory is asked again, if there is
time. Whatever is still out of date is withheld.
"""

import os
import time
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook import background, own_work, working_tree
from teamgraph_hook.endpoints import Briefing, Entry, IndexedFile
from teamgraph_hook.session import Session
from teamgraph_hook.settings import deadline_s
from teamgraph_hook.tasks import Task

# Shares of the hook's deadline.
_SHARE_FOR_GIT = 0.2
_SHARE_FOR_ASKING_AGAIN = 0.2
_POLL_S = 0.01
_MAX_OUTDATED = 1000


class Changes(NamedTuple):
    """What changed in a checkout since it was last indexed."""

    paths: list[str] | None
    """None means that any file may have changed."""
    observed: bool = True
    """False outside git, and if git was too slow: nothing is then known to have changed."""
    never_indexed: bool = False
    own_edits: Collection[str] = ()
    """The files that the agent has just edited. They are being indexed already, and are no news to it."""


class GitStatus:
    """Looks for changes in the whole checkout, and notes that they were there before the turn.

    It starts at once, so that git runs while memory is asked.
    """

    def __init__(self, session: Session) -> None:
        self._indexed = working_tree.last_indexed(session.record.folder, session.checkout)
        self._deadline = min(session.deadline, time.monotonic() + _SHARE_FOR_GIT * deadline_s())

        def look() -> working_tree.Snapshot:
            own_work.remember_others_work(session, snapshot := working_tree.snapshot(session.checkout))
            return snapshot

        self._snapshot = Task(look)

    def changes(self, briefing: Briefing | None = None) -> Changes:
        indexed = self._indexed
        now = self._snapshot.result() if self._snapshot.wait(self._deadline) else working_tree.Snapshot()
        paths = working_tree.changed_between(indexed, now)
        # Another checkout may have moved the tracked branch, which changes what this one is shown.
        tracked = briefing.get("tracked_commit") if briefing else None
        if tracked is not None and tracked != indexed.get("tracked") and "failed" not in indexed:
            paths = None
        return Changes(paths, observed="head" in now, never_indexed=not indexed)


def changes_in_named_files(
    session: Session, checkout: Checkout, used: Sequence[str], edited: Collection[str], briefing: Briefing
) -> Changes:
    """Look for changes only in the files that a tool used and that the briefing names, without starting git."""
    if checkout.git_folder is None:
        return Changes([])
    indexed = working_tree.last_indexed(session.record.folder, checkout)
    if "time" not in indexed:
        return Changes(None, never_indexed=True)
    named = {*used, *edited}
    for entry in briefing["entries"]:
        named.update(file["path"] for file in entry["files"])
        named.update(entry["change"]["paths"] if "change" in entry else ())
    changed = [path for path in named if working_tree.modified_since(checkout, path, indexed["time"])]
    return Changes(changed, own_edits=edited)


def no_changes(briefing: Briefing) -> Changes:
    return Changes([])


def refresh(
    session: Session,
    checkout: Checkout,
    briefing: Briefing,
    find_changes: Callable[[Briefing], Changes],
    ask_again: Callable[[], Briefing | None],
) -> tuple[Briefing, list[Entry]]:
    """Have the changes indexed, and return the newest briefing with those of its entries that hold for the checkout."""
    entries, outdated = split_outdated(checkout, briefing["entries"])
    changes = find_changes(briefing)
    if changes.paths == [] and _is_first_sight(session, checkout, outdated):
        changes = changes._replace(paths=None)  # Git's status does not explain it, as after a sparse checkout.
    if changes.paths is None or not set(changes.paths) <= set(changes.own_edits):
        is_known = changes.observed or bool(outdated)
        job = background.add_index_job(session, checkout, everything=changes.paths is None and is_known)
        background.start_worker(session)
        is_worth_waiting = is_known and briefing["uses_index"] and not session.failures
        if is_worth_waiting and _wait_for_job(session, checkout, job) and (newer := ask_again()):
            return newer, split_outdated(checkout, newer["entries"])[0]
    if changes.observed or changes.never_indexed:
        entries = [without_stale_label(entry, changes.paths) for entry in entries]
    return briefing, entries


def split_outdated(checkout: Checkout, entries: Sequence[Entry]) -> tuple[list[Entry], list[IndexedFile]]:
    """Return the entries whose files the checkout holds as they were indexed, and the files that it does not."""
    files = {(file["path"], file.get("blob")): file for entry in entries for file in entry["files"]}
    outdated = [file for version, file in files.items() if not working_tree.holds(checkout, *version)]
    return [entry for entry in entries if not any(file in outdated for file in entry["files"])], outdated


def without_stale_label(entry: Entry, changed: list[str] | None) -> Entry:
    """Remove what the index says became of cited code, if that code has changed since the index saw it."""
    label = entry.get("change")
    if not label or (changed is not None and not any(path in label["text"] for path in changed)):
        return entry
    return {**entry, "text": entry["text"].replace(f", {label['text']}]", "]")}


def _is_first_sight(session: Session, checkout: Checkout, outdated: Sequence[IndexedFile]) -> bool:
    """Return whether any of the files is new to the session, so that one that indexing cannot cure is tried once."""
    if not outdated:
        return False
    versions = [f"{checkout.id} {file['path']} {file.get('blob')}" for file in outdated]
    with session.record.change() as state:
        known = state.get("outdated", [])
        new = [version for version in versions if version not in known]
        state["outdated"] = [*known, *new][-_MAX_OUTDATED:]
    return bool(new)


def _wait_for_job(session: Session, checkout: Checkout, job_file: str) -> bool:
    """Return whether the worker has indexed the checkout while there is still time to ask again."""
    deadline = session.deadline - _SHARE_FOR_ASKING_AGAIN * deadline_s()
    while time.monotonic() < deadline:
        if not os.path.exists(job_file):
            return "failed" not in working_tree.last_indexed(session.record.folder, checkout)
        time.sleep(_POLL_S)
    return False
