"""The texts that await a vector: their workers, waiting for them, and their part of `status`."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress

from teamgraph_contracts.operations.status import Report
from teamgraph_embeddings.port import Embedder, each_model
from teamgraph_memory.index.embedding import EmbeddingWorker
from teamgraph_memory.index.indexes import Indexes
from teamgraph_memory.index.terms import hash_key
from teamgraph_memory.index.throttle import Throttle
from teamgraph_memory.store.port import GraphStore
from teamgraph_runtime.context import Runtime

_SESSION_POLL_S = 5.0
_PROJECT_WAIT_S = 2.0


class VectorBacklog:
    def __init__(
        self, runtime: Runtime, store: GraphStore, indexes: Indexes, throttle: Throttle, embedder: Embedder | None
    ) -> None:
        self._runtime = runtime
        self._indexes = indexes
        self._embedder = embedder
        models = each_model(embedder) if embedder else []
        self.workers = [EmbeddingWorker(runtime, store, indexes, throttle, model) for model in models]
        """One for each model, so that notes never wait for files."""

    async def count(self, partition: str) -> int:
        """Bring a partition's index up to date, and return how many of its texts lack a vector."""
        index = await self._indexes.current(partition)
        return int(index.without_vector().sum()) if self._embedder else 0

    async def wait_for_progress(self, partition: str) -> int:
        """Wait a moment for more vectors, and return how many are still missing. Raises if the model cannot load."""
        progressed = self._indexes.progressed
        if self._embedder and await self.count(partition):
            # While the model is still being fetched, the caller simply asks again.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._embedder.for_files.ready(), _PROJECT_WAIT_S)
            await self._runtime.pause(_PROJECT_WAIT_S, progressed)
        return await self.count(partition)

    async def wait_for_session(self, partition: str, session: str, wait_s: float) -> int:
        """Wait for a session's vectors, and return how many are still missing. Raises if the model cannot load."""
        if not self._embedder:
            return 0
        deadline = time.monotonic() + wait_s
        while True:
            progressed = self._indexes.progressed
            index = await self._indexes.current(partition)
            missing = int((index.without_vector() & (index.rows["session"] == hash_key(session))).sum())
            if not missing or time.monotonic() >= deadline or self._runtime.draining.is_set():
                return missing
            await self._embedder.ready()
            await self._runtime.pause(min(deadline - time.monotonic(), _SESSION_POLL_S), progressed)


def backlog_report(workers: Sequence[EmbeddingWorker]) -> Report:
    if not workers:
        return Report()
    backlog = sum(worker.backlog for worker in workers)
    failures = sum(len(worker.failures) for worker in workers)
    notices = [f"{_texts(backlog)} awaiting a vector, and found by keyword meanwhile"] if backlog else []
    for worker in workers:
        if worker.outage:
            notices.append(f"no vectors are being made: {worker.outage}")
        elif worker.failures:
            notices.append(f"{_texts(len(worker.failures))} to be tried again. Last failure: {worker.last_failure}")
    # A failed download stops both models, for the same reason.
    notices = list(dict.fromkeys(notices))
    return Report(notices=notices, figures={"vector_backlog": backlog, "vector_failures": failures})


def _texts(count: int) -> str:
    return "1 text is" if count == 1 else f"{count:,} texts are"
