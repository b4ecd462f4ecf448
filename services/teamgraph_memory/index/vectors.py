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

_POLL_S = 5.0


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

    async def count(self, partition: str, session: str = "") -> int:
        """Bring a partition's index up to date, and return how many of its texts, or a session's, lack a vector."""
        index = await self._indexes.current(partition)
        missing = index.without_vector()
        if session:
            missing = missing & (index.rows["session"] == hash_key(session))
        return int(missing.sum()) if self._embedder else 0

    async def wait(self, partition: str, wait_s: float, session: str = "") -> int:
        """Wait for missing vectors, and return how many still are. Raises Unavailable if the model cannot load."""
        deadline = time.monotonic() + wait_s
        while True:
            progressed = self._indexes.progressed
            missing = await self.count(partition, session)
            left_s = deadline - time.monotonic()
            if not missing or not self._embedder or left_s <= 0 or self._runtime.draining.is_set():
                return missing
            with suppress(TimeoutError):
                async with asyncio.timeout(left_s):
                    await (self._embedder if session else self._embedder.for_files).ready()
                    await self._runtime.pause(_POLL_S, progressed)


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
