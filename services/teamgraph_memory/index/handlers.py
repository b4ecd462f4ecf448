"""Keeps the search indexes and their vectors current, and reports on them."""

import asyncio
import time

import numpy as np

from teamgraph_contracts.operations.search import COMMITTED, SEARCH_INDEX_CHECK, Committed, IndexCheck, IndexStates
from teamgraph_contracts.operations.status import Report
from teamgraph_memory.context import Memory
from teamgraph_memory.index.audit import audit
from teamgraph_memory.index.heap import release_free_memory
from teamgraph_memory.index.vectors import backlog_report
from teamgraph_runtime.health import REPORT_TIMEOUT_S
from teamgraph_runtime.routes import Call, Routes
from teamgraph_runtime.tasks import run_together

routes = Routes[Memory]()

# An announcement can be lost, so every partition is looked at now and then.
_FULL_ROUND_S = 30.0
# A burst of commits is read as one.
_GATHER_S = 0.02


@routes.on(COMMITTED)
async def note_commit(memory: Memory, fact: Committed) -> None:
    memory.indexes.note_commit(fact.partition)


@routes.background
async def follow_the_store(memory: Memory) -> None:
    next_full_round = 0.0
    while not memory.runtime.draining.is_set():
        if everything := time.monotonic() >= next_full_round:
            next_full_round = time.monotonic() + _FULL_ROUND_S
        await memory.indexes.follow(everything=everything)
        await memory.indexes.checkpoint()
        if everything:
            await asyncio.to_thread(release_free_memory)
        await memory.runtime.pause(next_full_round - time.monotonic(), memory.indexes.fell_behind)
        await asyncio.sleep(_GATHER_S)


@routes.background
async def make_vectors(memory: Memory) -> None:
    if memory.vectors.workers:
        await run_together(*(worker.run() for worker in memory.vectors.workers))


@routes.report
async def report_vectors(memory: Memory) -> Report:
    return backlog_report(memory.vectors.workers)


@routes.handle(SEARCH_INDEX_CHECK)
async def check(memory: Memory, call: Call, request: IndexCheck) -> IndexStates:
    partitions = [request.partition] if request.partition else await memory.store.partitions()
    states = [await audit(memory.store, memory.indexes, name, rebuild=request.rebuild) for name in partitions]
    return IndexStates(indexes=states)


async def _store_problems(memory: Memory) -> list[str]:
    # A store waits longer for a lock than a report may take, and a report that is cut off names no cause.
    try:
        return await asyncio.wait_for(memory.store.check(), 0.9 * REPORT_TIMEOUT_S)
    except TimeoutError:
        return [f"{memory.store.description} does not answer. It is overloaded, or locked by another program."]


@routes.report
async def report(memory: Memory) -> Report:
    indexes = memory.indexes.loaded()
    return Report(
        problems=await _store_problems(memory),
        notices=sorted(set(memory.indexes.write_problems.values())),
        figures={
            "index_entries": sum(int(np.count_nonzero(index.rows["kind"])) for index in indexes.values()),
            "index_vectors": sum(len(index.matrix) + len(index.file_matrix) for index in indexes.values()),
        },
    )
