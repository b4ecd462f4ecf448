"""Asks memory for a few texts, embeds them, and asks again, so a new note waits for one batch at most."""

import asyncio
import base64
import contextlib
import logging
import time
from collections.abc import Callable, Sequence

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.vectors import (
    MAX_WAIT_S,
    VECTORS_PENDING,
    VECTORS_PUT,
    PendingText,
    TextVector,
    VectorsPending,
    VectorsPut,
)
from teamgraph_core.errors import Busy, TeamgraphError, Unavailable
from teamgraph_embeddings.port import Embedder, Vectors
from teamgraph_ingestion.vectors.ledger import LEASE_S, Ledger
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.tasks import cancel

log = logging.getLogger(__name__)

_CALLER = Caller.service("ingestion")
_FIRST_PAUSE_S, _LAST_PAUSE_S = 0.5, 20.0
# A round has a cost of its own, so texts that arrive one after another share one.
_GATHER_S = 0.25
_PROBE = "ping"
# Base64 makes 128 vectors of 4,096 dimensions about 3 MB.
_VECTORS_A_MESSAGE = 128


def ledgers(runtime: Runtime) -> Bucket[Ledger]:
    return Bucket(runtime.bus.streams, "TG_VECTORS", Ledger)


class Worker:
    def __init__(self, runtime: Runtime, embedder: Embedder) -> None:
        self._runtime = runtime
        self._embedder = embedder
        self._name = runtime.health.instance
        self._ledgers = ledgers(runtime)

    async def run(self) -> None:
        pause_s, working = _FIRST_PAUSE_S, False
        while not self._runtime.draining.is_set():
            try:
                await self._round(wait=working)
                pause_s, working = _FIRST_PAUSE_S, True
            except TeamgraphError as error:
                await self._note_outage(error.message)
                # A rate limit counts by the minute, so an early retry would only use it up.
                await self._runtime.pause(_LAST_PAUSE_S if isinstance(error, Busy) else pause_s)
                pause_s, working = min(2 * pause_s, _LAST_PAUSE_S), False

    async def _round(self, *, wait: bool) -> None:
        texts, failed_before = await self._claim(wait=wait)
        renewal = asyncio.create_task(self._renew([text.node for text in texts]))
        try:
            await self._embedder.ready()
            await self._embed([text for text in texts if text.node not in failed_before])
            for text in texts:
                if text.node in failed_before:
                    await self._embed([text])
        finally:
            await cancel(renewal)
            await self._change(lambda ledger: ledger.claimed(self._name, [], time.time()))
        await self._change(lambda ledger: ledger.replace(outage=""))
        if 0 < len(texts) < self._embedder.batch_size:
            await self._runtime.pause(_GATHER_S)

    async def _claim(self, *, wait: bool) -> tuple[list[PendingText], set[str]]:
        """The claim holds only if the ledger has not moved since it was read, so no two workers get one text."""
        while True:
            stored, revision = await self._ledgers.entry(self._embedder.model)
            ledger, now = stored or Ledger(), time.time()
            held, limit = ledger.held(now), self._embedder.batch_size
            wait_s = min([MAX_WAIT_S, *(until - now for until in held.values())]) if wait else 0
            request = VectorsPending(model=self._embedder.model, limit=limit, skip=list(held), wait_s=wait_s)
            pending = await self._runtime.bus.call(VECTORS_PENDING, request, _CALLER)
            nodes = [text.node for text in pending.texts]
            gone = ledger.failures.keys() - held - set(nodes) if len(nodes) < limit else set()
            wanted = ledger.cleared(gone).claimed(self._name, nodes, time.time()).replace(backlog=pending.backlog)
            if wanted == stored or await self._ledgers.put(self._embedder.model, wanted, revision=revision):
                return pending.texts, set(wanted.failures)

    async def _renew(self, nodes: list[str]) -> None:
        while True:
            await asyncio.sleep(LEASE_S / 3)
            with contextlib.suppress(Unavailable):
                await self._change(lambda ledger: ledger.claimed(self._name, nodes, time.time()))

    async def _embed(self, texts: Sequence[PendingText]) -> None:
        """Halve a batch that fails until the texts at fault stand alone."""
        if not texts:
            return
        try:
            vectors = await self._embedder.embed_documents([text.text for text in texts])
        except Unavailable as error:
            problem = error.message
        else:
            await self._store(texts, vectors)
            return
        # If this fails too, the provider is down and no text is to blame.
        await self._embedder.embed_documents([_PROBE])
        if len(texts) == 1:
            log.warning("%s has no vector yet: %s", texts[0].node, problem)
            await self._change(lambda ledger: ledger.failed(texts[0].node, problem, time.time()))
        else:
            await self._embed(texts[: len(texts) // 2])
            await self._embed(texts[len(texts) // 2 :])

    async def _store(self, texts: Sequence[PendingText], rows: Vectors) -> None:
        vectors = [
            TextVector(
                partition=text.partition,
                node=text.node,
                digest=text.digest,
                values=base64.b64encode(row.astype("<f4").tobytes()).decode(),
            )
            for text, row in zip(texts, rows, strict=True)
        ]
        for start in range(0, len(vectors), _VECTORS_A_MESSAGE):
            request = VectorsPut(model=self._embedder.model, vectors=vectors[start : start + _VECTORS_A_MESSAGE])
            await self._runtime.bus.call(VECTORS_PUT, request, _CALLER)
        done = {text.node for text in texts}
        await self._change(lambda ledger: ledger.cleared(done).replace(backlog=max(0, ledger.backlog - len(done))))

    async def _note_outage(self, problem: str) -> None:
        log.warning("no vectors are being made: %s", problem)
        await self._change(lambda ledger: ledger.replace(outage=problem))

    async def _change(self, decide: Callable[[Ledger], Ledger]) -> None:
        await self._ledgers.change(self._embedder.model, lambda ledger: decide(ledger or Ledger()))
