"""The six steps, as tasks in order. A task does one page and says where to go on, and is safe to repeat."""

import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import indexing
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
from teamgraph_maintenance.cycle.reindexing import reindex
from teamgraph_maintenance.cycle.work import Work

_VECTOR_WAIT_S = 60
"""A large backlog takes hours, and other projects await their turn."""


class Task(NamedTuple):
    step: StepName
    name: str
    do: Callable[[Work, str], Awaitable[Page]]
    is_sweep: bool = False
    """It reads all the code for damage, which ordinary work never leaves, so scheduled cycles may share it out."""
    is_redaction: bool = False
    """What arrives is redacted already, so it runs once for each version of the rules."""


def _chore(step: StepName, chore: Chore, *, is_sweep: bool = False) -> Task:
    async def do(work: Work, after: str) -> Page:
        request = MemoryUpkeep(chore=chore, after=after, active_since=_days_ago(work.settings.keep_activity_days))
        return await work.call(MEMORY_UPKEEP, request)

    return Task(step, chore, do, is_sweep)


def _whole(step: StepName, at_once: Callable[[Work], Awaitable[Findings]]) -> Task:
    async def do(work: Work, after: str) -> Page:
        return Page(findings=await at_once(work))

    return Task(step, at_once.__name__.lstrip("_"), do)


async def _drop_files(work: Work) -> Findings:
    idle_s = timedelta(days=work.settings.keep_overlays_days).total_seconds()
    overlays = await work.call(indexing.CODE_EXPIRE_OVERLAYS, indexing.ExpireOverlays(idle_s=idle_s))
    files = await work.call(indexing.CODE_CLEAN_UP, NoArguments())
    return Findings(changed={"files_removed": files.removed}, expired={"overlays": overlays.removed})


async def _expire_history(work: Work) -> Findings:
    return await work.call(HISTORY_EXPIRE, HistoryExpire(before=_days_ago(work.settings.keep_messages_days)))


async def _redact_history(work: Work, after: str) -> Page:
    return await work.call(HISTORY_REDACT, HistoryRedact(after=after))


async def _link_pending(work: Work) -> Findings:
    while (await work.call(indexing.CODE_SETTLE, indexing.CodeSettle())).linking:
        pass
    return Findings()


async def _await_vectors(work: Work) -> Findings:
    """Ingestion makes them. The cycle sees to it that this gets somewhere."""
    deadline, seen = time.monotonic() + _VECTOR_WAIT_S, set[int]()
    while True:
        backlog = await work.call(indexing.CODE_SETTLE, indexing.CodeSettle(vectors=True))
        seen.add(backlog.vectors_pending)
        if not (backlog.vectors_pending or backlog.linking):
            return Findings()
        waiting = f"Texts that await a vector: {backlog.vectors_pending:,}."
        if backlog.notices:
            return Findings(notices=[" ".join([waiting, *backlog.notices])])
        if time.monotonic() > deadline and len(seen) > 1:
            return Findings(notices=[f"{waiting} They are being made."])
        if time.monotonic() > deadline:
            return Findings(problems=[f"{waiting} None came in {_VECTOR_WAIT_S} s; `teamgraph status` shows why."])


async def _check_index(work: Work) -> Findings:
    [index] = (await work.call(SEARCH_INDEX_CHECK, IndexCheck(partition=work.project.id))).indexes
    return Findings(changed={"indexes_rebuilt": int(index.rebuilt)}, checked={"index_entries": index.entries})


async def _list_dead_letters(work: Work) -> Findings:
    letters = (await work.call(indexing.INDEX_DEAD_LETTERS, NoArguments())).dead_letters
    return Findings(problems=[f"{letter.path} could not be indexed: {letter.error}" for letter in letters])


def _days_ago(days: float) -> datetime:
    return datetime.now(UTC) - timedelta(days=days)


TASKS = (
    _chore("clean_up", "files", is_sweep=True),
    _whole("clean_up", _drop_files),
    _chore("clean_up", "leftovers", is_sweep=True),
    _chore("clean_up", "activity"),
    _chore("clean_up", "receipts"),
    _whole("clean_up", _expire_history),
    _whole("reindex", reindex),
    _whole("link", _link_pending),
    _chore("link", "links", is_sweep=True),
    _chore("link", "mentions"),
    _chore("repair", "secrets")._replace(is_redaction=True),
    Task("repair", "redact_history", _redact_history, is_redaction=True),
    _chore("repair", "entries"),
    _chore("repair", "orphans"),
    _chore("embed", "vectors", is_sweep=True),
    _whole("embed", _await_vectors),
    _chore("check", "store"),
    _whole("check", _check_index),
    _chore("check", "quality"),
    _whole("check", _list_dead_letters),
    _chore("check", "probe"),
)
