"""The six steps, as tasks in order. A task handles one page, returns the next cursor, and is safe to repeat."""

import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import indexing
from teamgraph_contracts.operations.commits import COMMITS_CLEAN_UP
from teamgraph_contracts.operations.maintenance import Findings, StepName
from teamgraph_contracts.operations.search import SEARCH_INDEX_CHECK, IndexCheck
from teamgraph_contracts.operations.upkeep import (
    HISTORY_EXPIRE,
    HISTORY_REDACT,
    MEMORY_UPKEEP,
    Chore,
    HistoryExpire,
    HistoryRedact,
    MemoryUpkeep,
    Page,
)
from teamgraph_maintenance.cycle.context import TaskContext
from teamgraph_maintenance.cycle.reindex import reindex

_VECTOR_WAIT_S = 60
"""A large backlog takes hours, and other projects await their turn."""


class Task(NamedTuple):
    step: StepName
    name: str
    """It is stored in checkpoints, so it must not change."""
    run: Callable[[TaskContext, str], Awaitable[Page]]
    is_sweep: bool = False
    """It scans all the code for damage that ordinary work never causes, so it may span several scheduled cycles."""
    is_redaction: bool = False
    """New data is redacted on arrival, so it runs only once for each version of the redaction rules."""


def _memory_task(step: StepName, chore: Chore, *, is_sweep: bool = False) -> Task:
    async def run(context: TaskContext, after: str) -> Page:
        active_since = _days_ago(context.cycles.settings.keep_activity_days)
        return await context.call(MEMORY_UPKEEP, MemoryUpkeep(chore=chore, after=after, active_since=active_since))

    return Task(step, chore, run, is_sweep)


def _unpaged(step: StepName, function: Callable[[TaskContext], Awaitable[Findings]]) -> Task:
    """Return a task of one page. It takes the function's name, which must therefore not change."""

    async def run(context: TaskContext, after: str) -> Page:
        return Page(findings=await function(context))

    return Task(step, function.__name__.lstrip("_"), run)


async def _drop_files(context: TaskContext) -> Findings:
    idle_s = timedelta(days=context.cycles.settings.keep_overlays_days).total_seconds()
    overlays = await context.call(indexing.CODE_EXPIRE_OVERLAYS, indexing.ExpireOverlays(idle_s=idle_s))
    files = await context.call(indexing.CODE_CLEAN_UP, NoArguments())
    commits = await context.call(COMMITS_CLEAN_UP, NoArguments())
    changed = {"files_removed": files.removed, "commits_removed": commits.removed}
    return Findings(changed=changed, expired={"overlays": overlays.removed})


async def _expire_history(context: TaskContext) -> Findings:
    before = _days_ago(context.cycles.settings.keep_messages_days)
    return await context.call(HISTORY_EXPIRE, HistoryExpire(before=before))


async def _redact_history(context: TaskContext, after: str) -> Page:
    return await context.call(HISTORY_REDACT, HistoryRedact(after=after))


async def _link_pending(context: TaskContext) -> Findings:
    while (await context.call(indexing.CODE_SETTLE, indexing.CodeSettle())).linking:
        pass
    return Findings()


async def _await_vectors(context: TaskContext) -> Findings:
    """Wait for the vectors that are made in the background, and report a backlog that does not shrink."""
    deadline, backlog_sizes = time.monotonic() + _VECTOR_WAIT_S, set[int]()
    while True:
        backlog = await context.call(indexing.CODE_SETTLE, indexing.CodeSettle(vectors=True))
        backlog_sizes.add(backlog.vectors_pending)
        if not (backlog.vectors_pending or backlog.linking):
            return Findings()
        waiting = f"Texts that await a vector: {backlog.vectors_pending:,}."
        if backlog.notices:
            return Findings(notices=[" ".join([waiting, *backlog.notices])])
        if time.monotonic() > deadline and len(backlog_sizes) > 1:
            return Findings(notices=[f"{waiting} They are being made."])
        if time.monotonic() > deadline:
            return Findings(problems=[f"{waiting} None came in {_VECTOR_WAIT_S} s; `teamgraph status` shows why."])


async def _check_index(context: TaskContext) -> Findings:
    [index] = (await context.call(SEARCH_INDEX_CHECK, IndexCheck(partition=context.project.id))).indexes
    return Findings(changed={"indexes_rebuilt": 1 if index.rebuilt else 0}, checked={"index_entries": index.entries})


async def _list_dead_letters(context: TaskContext) -> Findings:
    letters = (await context.call(indexing.INDEX_DEAD_LETTERS, NoArguments())).dead_letters
    return Findings(problems=[f"{letter.path} could not be indexed: {letter.error}" for letter in letters])


def _days_ago(days: float) -> datetime:
    return datetime.now(UTC) - timedelta(days=days)


TASKS = (
    _memory_task("clean_up", "files", is_sweep=True),
    _unpaged("clean_up", _drop_files),
    _memory_task("clean_up", "leftovers", is_sweep=True),
    _memory_task("clean_up", "activity"),
    _memory_task("clean_up", "receipts"),
    _unpaged("clean_up", _expire_history),
    _unpaged("reindex", reindex),
    _unpaged("link", _link_pending),
    _memory_task("link", "links", is_sweep=True),
    _memory_task("link", "mentions"),
    _memory_task("repair", "secrets")._replace(is_redaction=True),
    Task("repair", "redact_history", _redact_history, is_redaction=True),
    _memory_task("repair", "entries"),
    _memory_task("repair", "orphans"),
    _memory_task("embed", "vectors", is_sweep=True),
    _unpaged("embed", _await_vectors),
    _memory_task("check", "store"),
    _unpaged("check", _check_index),
    _memory_task("check", "quality"),
    _unpaged("check", _list_dead_letters),
    _memory_task("check", "probe"),
)
