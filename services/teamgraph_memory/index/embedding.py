"""Embeds the texts that lack a vector, a batch at a time, so that a new note waits for one batch at most."""

import logging
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from teamgraph_core.errors import Busy, TeamgraphError, Unavailable
from teamgraph_embeddings.port import Embedder, Vectors
from teamgraph_memory.index.documents import document_input, embedded_text, is_searchable
from teamgraph_memory.index.indexes import Indexes
from teamgraph_memory.index.rows import kind_code
from teamgraph_memory.index.throttle import Throttle
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.store.port import Commit, GraphStore, Vector
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.lease import Lease, LeaseRecord

log = logging.getLogger(__name__)

_KINDS_BY_PRIORITY = (("note", "decision", "constraint", "rule"), ("conversation",), ("doc",), ("code",), ("commit",))
_MIN_OUTAGE_PAUSE_S, _MAX_OUTAGE_PAUSE_S = 0.5, 20.0
_MIN_BACKOFF_S, _MAX_BACKOFF_S = 1.0, 3600.0
_MAX_FAILURES = 1000
_IDLE_S = 15.0
_LEASE_POLL_S = 0.5
# A batch has a cost of its own, so texts that arrive one after another share one.
_GATHER_S = 0.25
_PROBE = "ping"


class _Text(NamedTuple):
    partition: str
    node: str
    digest: str
    text: str


class _Backoff(NamedTuple):
    delay_s: float
    until: float


class EmbeddingWorker:
    """Makes the vectors of one model. Of all replicas' workers for that model, the one with the lease works."""

    def __init__(
        self, runtime: Runtime, store: GraphStore, indexes: Indexes, throttle: Throttle, embedder: Embedder
    ) -> None:
        self._runtime = runtime
        self._store = store
        self._indexes = indexes
        self._throttle = throttle
        self._embedder = embedder
        leases = Bucket(runtime.bus.streams, "TG_VECTORS", LeaseRecord)
        self._lease = Lease(leases, embedder.model, runtime.health.instance)
        self.failures: dict[str, _Backoff] = {}
        """The nodes whose text the model refused."""
        self.last_failure = ""
        self.outage = ""
        """Why nothing at all can be embedded."""

    @property
    def backlog(self) -> int:
        return sum(int(index.awaiting(self._embedder.model).sum()) for index in self._indexes.loaded().values())

    async def run(self) -> None:
        pause_s = _MIN_OUTAGE_PAUSE_S
        while not self._runtime.draining.is_set():
            try:
                await self._work_or_wait()
                pause_s = _MIN_OUTAGE_PAUSE_S
            except TeamgraphError as error:
                log.warning("no vectors are being made: %s", error.message)
                self.outage = error.message
                # A rate limit counts by the minute, so an early retry would only use it up.
                await self._runtime.pause(_MAX_OUTAGE_PAUSE_S if isinstance(error, Busy) else pause_s)
                pause_s = min(2 * pause_s, _MAX_OUTAGE_PAUSE_S)

    async def _work_or_wait(self) -> None:
        await self._embedder.ready()
        progressed = self._indexes.progressed
        if not await self._next_batch():
            self.outage = ""
            retries_s = [backoff.until - time.monotonic() for backoff in self.failures.values()]
            await self._runtime.pause(min([_IDLE_S, *retries_s]), progressed)
        elif not await self._lease.run(self._embed_backlog):
            await self._runtime.pause(_LEASE_POLL_S)

    async def _embed_backlog(self) -> None:
        while not self._runtime.draining.is_set() and (ids := await self._next_batch()):
            texts = await self._read_texts(ids)
            retried = [text for text in texts if text.node in self.failures]
            await self._embed([text for text in texts if text.node not in self.failures])
            for text in retried:
                await self._embed([text])
            self.outage = ""
            if len(texts) < self._embedder.batch_size:
                await self._runtime.pause(_GATHER_S)

    async def _next_batch(self) -> list[str]:
        """Return the nodes to embed next, and forget the failures of nodes that are gone."""
        # Another replica may have stored vectors a moment ago.
        for partition, index in self._indexes.loaded().items():
            if index.awaiting(self._embedder.model).any():
                await self._indexes.current(partition)
        now, limit = time.monotonic(), self._embedder.batch_size
        backing_off = {node for node, backoff in self.failures.items() if backoff.until > now}
        ids = self._most_urgent(limit, backing_off)
        if len(ids) < limit:
            self.failures = {node: each for node, each in self.failures.items() if node in backing_off or node in ids}
        return ids

    def _most_urgent(self, limit: int, skip: Collection[str]) -> list[str]:
        waiting = [(index, index.awaiting(self._embedder.model)) for index in self._indexes.loaded().values()]
        # The shortest backlog goes first, so that one big repository does not hold up every other project.
        waiting.sort(key=lambda pair: pair[1].sum())
        ids: list[str] = []
        for kinds in _KINDS_BY_PRIORITY:
            for index, missing in waiting:
                rows = np.flatnonzero(missing & index.rows.among("kind", map(kind_code, kinds)))[: limit + len(skip)]
                ids += [index.rows.ids[row] for row in rows if index.rows.ids[row] not in skip]
                if len(ids) >= limit:
                    return ids[:limit]
        return ids

    async def _read_texts(self, ids: Sequence[str]) -> list[_Text]:
        texts = []
        for page in self._throttle.pages(ids):
            async with self._throttle.step():
                nodes = await self._store.get(page)
                for node in filter(is_searchable, (nodes[id] for id in page if id in nodes)):
                    text = document_input(self._embedder.model, node)
                    texts.append(_Text(node.partition, node.id, digest(embedded_text(node)), text))
        return texts

    async def _embed(self, texts: Sequence[_Text]) -> None:
        """Embed and store texts. A batch that fails is halved until the texts at fault stand alone."""
        if not texts:
            return
        try:
            vectors = await self._embedder.embed_documents([text.text for text in texts])
        except Unavailable as error:
            # If this fails too, the provider is down and no text is to blame.
            await self._embedder.embed_documents([_PROBE])
            if len(texts) == 1:
                self._back_off(texts[0].node, error.message)
            else:
                await self._embed(texts[: len(texts) // 2])
                await self._embed(texts[len(texts) // 2 :])
        else:
            await self._store_vectors(texts, vectors)

    def _back_off(self, node: str, problem: str) -> None:
        log.warning("%s has no vector yet: %s", node, problem)
        delay_s = min(2 * self.failures[node].delay_s, _MAX_BACKOFF_S) if node in self.failures else _MIN_BACKOFF_S
        self.failures[node], self.last_failure = _Backoff(delay_s, time.monotonic() + delay_s), problem
        if len(self.failures) > _MAX_FAILURES:
            del self.failures[next(iter(self.failures))]

    async def _store_vectors(self, texts: Sequence[_Text], rows: Vectors) -> None:
        """Store the vectors of those texts that have not changed or gone meanwhile."""
        by_partition = defaultdict(list)
        for text, row in zip(texts, rows, strict=True):
            vector = Vector(text.node, self._embedder.model, text.digest, row.astype("<f4").tobytes())
            by_partition[text.partition].append(vector)
            self.failures.pop(text.node, None)
        for partition, vectors in by_partition.items():
            for page in self._throttle.pages(vectors):
                async with self._throttle.step(partition):
                    index = await self._indexes.current(partition)
                    if current := [vector for vector in page if index.is_current(vector.node, vector.digest)]:
                        await self._store.commit(Commit(partition, vectors=current))
