"""Keeps what a hook says true of the checkout, whoever changed it.

Git looks for changes while memory is asked, so that the usual hook loses no time. When something did change, the index
catches up and memory is asked again, if there is time. Whatever is still out of date is withheld.
"""

import os
import time
from collections.abc import Sequence
from functools import cached_property

from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook import background, disk
from teamgraph_hook.events import Moment, Payload
from teamgraph_hook.records import State
from teamgraph_hook.session import Session
from teamgraph_hook.settings import deadline_s
from teamgraph_hook.tasks import Task

_WITH_HITS = ("memory_recall", "file_memory")
_WITH_KNOWLEDGE = ("knowledge_briefing", "knowledge_at_paths")
_ABOUT_CODE = (*_WITH_HITS, *_WITH_KNOWLEDGE, "code_explore")
# Shares of the hook's deadline.
_SHARE_FOR_GIT = 0.2
_SHARE_FOR_ASKING_AGAIN = 0.2
_POLL_S = 0.01


class Changes:
    """What changed in a checkout since it was last indexed. Making one starts the search for it."""

    def __init__(self, session: Session, checkout: Checkout) -> None:
        self._session = session
        self._checkout = checkout
        self._indexed = disk.last_indexed(session.record.folder, checkout)
        self._snapshots: list[State] = [{}]
        self._give_up = min(session.deadline, time.monotonic() + _SHARE_FOR_GIT * deadline_s())
        self._looking = Task(lambda: self._snapshots.append(disk.snapshot(checkout)))

    def ask(self, calls: dict[str, Payload], *, edited: Sequence[str] = ()) -> dict[str, Payload]:
        """Call operations, and return replies that hold for the checkout. The agent has just changed `edited`."""
        session = self._session
        # Another checkout may have moved the tracked branch, which changes what this one is shown.
        plan: dict[str, Payload] = {"index_plan": {}} if "memory_recall" in calls else {}
        replies = session.ask_in(self._checkout, calls | plan)
        if not replies and session.failures:
            return replies  # During an outage, a job for each hook would only pile up.
        changed = self._changed(replies.pop("index_plan", {}))
        outdated = [f"{self._checkout.id} {hit['path']} {hit.get('blob')}" for hit in self._drop_outdated(replies)]
        unexplained = changed == [] and session.record.first_time("outdated", outdated)
        if unexplained:
            changed = None  # As after a sparse checkout. Once is enough, should indexing not cure it.
        if changed == []:
            return replies
        job = self._queue(everything=changed is None and bool(self._now or outdated))
        # The agent knows its own edit. Where git did not answer, nothing is known to have changed.
        is_news = bool(self._now or outdated) if changed is None else not set(changed) <= set(edited)
        again = {name: calls[name] for name in _ABOUT_CODE if _may_change(name, calls, replies)}
        if is_news and again and not session.failures and self._await(job):
            newer = session.ask_in(self._checkout, again, optional=True)
            replies |= newer
            self._drop_outdated(replies)
            if newer.keys() == again.keys():
                return replies
        if self._now or not self._indexed:
            _drop_change_labels(replies, changed)
        return replies

    def index(self) -> None:
        """Have the changes indexed in the background."""
        if self._changed({}) != []:
            self._queue(everything=False)

    @cached_property
    def _now(self) -> State:
        """The checkout's snapshot. It is empty outside git, and if git is too slow."""
        self._looking.wait(self._give_up)
        return self._snapshots[-1]

    def _changed(self, plan: Payload) -> list[str] | None:
        """List the changed paths. None means that any may have changed."""
        if not self._now and self._session.event.moment is Moment.AFTER_TOOL:
            return []  # Looking at every file is left to the start and the end of the turn.
        if plan and plan["tracked"].get("commit", "") != self._indexed.get("tracked") and "failed" not in self._indexed:
            return None
        return disk.changed_between(self._indexed, self._now)

    def _queue(self, *, everything: bool) -> str:
        job = background.add_index_job(self._session, self._checkout, everything=everything)
        background.start_worker(self._session)
        return job

    def _await(self, job: str) -> bool:
        """Return whether the worker finished the job while there is still time to ask again."""
        give_up = self._session.deadline - _SHARE_FOR_ASKING_AGAIN * deadline_s()
        while time.monotonic() < give_up:
            if not os.path.exists(job):
                return "failed" not in disk.last_indexed(self._session.record.folder, self._checkout)
            time.sleep(_POLL_S)
        return False

    def _drop_outdated(self, replies: dict[str, Payload]) -> list[Payload]:
        """Take out the files that the checkout does not hold as they were indexed, and return the hits among them."""
        checkout, recalled = self._checkout, replies.get("memory_recall", {})
        versions = {(hit["path"], hit.get("blob")) for hit in recalled.get("hits", []) if "path" in hit}
        lacking = {path for path, blob in versions if not disk.holds(checkout, path, blob)}
        outdated = [hit for hit in recalled.get("hits", []) if hit.get("path") in lacking]
        if outdated:
            recalled["hits"] = [hit for hit in recalled["hits"] if hit not in outdated]
        if explored := replies.get("code_explore"):
            for kind in ("dependents", "edited_with"):
                explored[kind] = [path for path in explored.get(kind, []) if disk.holds(checkout, path, None)]
            explored["docs"] = [spot for spot in explored.get("docs", []) if disk.holds(checkout, spot["path"], None)]
        return outdated


def _may_change(operation: str, calls: dict[str, Payload], replies: dict[str, Payload]) -> bool:
    """Return whether a newer index may answer differently. Knowledge needs it only for the labels of its entries."""
    return bool(replies.get(operation, {}).get("ids")) if operation in _WITH_KNOWLEDGE else operation in calls


def _drop_change_labels(replies: dict[str, Payload], changed: list[str] | None) -> None:
    """Take out what the index says became of cited code, where it has not seen that code yet."""

    def is_unfounded(label: str) -> bool:
        return changed is None or any(path in label for path in changed)

    for name in _WITH_HITS:
        for hit in replies.get(name, {}).get("hits", []):
            if "stale" in hit and is_unfounded(hit["stale"]):
                del hit["stale"]
    for name in _WITH_KNOWLEDGE:
        briefing = replies.get(name, {})
        for label in filter(is_unfounded, briefing.get("change_labels", [])):
            for section in briefing["sections"]:
                section["entries"] = [entry.replace(f", {label}]", "]") for entry in section["entries"]]
