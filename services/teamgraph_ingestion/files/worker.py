"""Takes batches off the queue, parses them and hands them to memory.

An outage is waited out, however long. Any other failure is retried with each file alone, so that one bad file costs
only itself, and then goes to the dead letters.
"""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress

import nats.errors
from nats.aio.msg import Msg

from teamgraph_contracts.operations.indexing import (
    BATCH_DONE,
    CODE_APPLY,
    CODE_SETTLE,
    BatchDone,
    CodeApply,
    CodeSettle,
    FileVersion,
)
from teamgraph_core.errors import Busy, DeadlineExceeded, TeamgraphError, Unavailable
from teamgraph_ingestion.files.queue import ACK_WAIT_S, Batch, FileQueue, QueuedFile, queue_subject
from teamgraph_ingestion.parsing.parse import parse_file
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.tasks import cancel, run_together

log = logging.getLogger(__name__)

MAX_DELIVERIES = 5
"""A batch comes again only when its worker died, so one that keeps coming is what kills them."""

_AT_ONCE = 2
"""One batch is parsed while memory stores another."""
_FETCH_S = 2.0
_OUTAGE_PAUSE_S = 1.0


class Worker:
    def __init__(self, runtime: Runtime, queue: FileQueue) -> None:
        self._runtime = runtime
        self._queue = queue
        self._parsing = asyncio.Lock()
        self._unsettled: dict[str, Batch] = {}

    async def run(self) -> None:
        await run_together(*(self._work() for _ in range(_AT_ONCE)))

    async def _work(self) -> None:
        subscription = await self._queue.subscribe()
        try:
            while not self._runtime.draining.is_set():
                try:
                    for message in await subscription.fetch(1, timeout=_FETCH_S):
                        await self._take(message)
                except TimeoutError:
                    await self._settle()
                except (nats.errors.Error, Unavailable) as error:
                    log.warning("the file queue is not available: %s", error)
                    await self._runtime.pause(_OUTAGE_PAUSE_S)
        finally:
            with suppress(nats.errors.Error):
                await subscription.unsubscribe()

    async def _take(self, message: Msg) -> None:
        batch = Batch.model_validate_json(message.data)
        holding = asyncio.create_task(_hold(message))
        try:
            if message.metadata.num_delivered > MAX_DELIVERIES:
                errors = dict.fromkeys(
                    batch.paths, f"Ingestion stopped {MAX_DELIVERIES} times while indexing its batch."
                )
            else:
                errors = await self._index(batch)
            await self._queue.clear(batch.project, set(batch.paths) - errors.keys())
            await self._queue.bury(batch.project, errors)
        finally:
            await cancel(holding)
        await message.ack_sync()
        self._unsettled[batch.project] = batch.replace(files=[])
        await self._runtime.bus.announce(BATCH_DONE, BatchDone(subject=message.subject))

    async def _index(self, batch: Batch) -> dict[str, str]:
        """The error, by path, of each file that failed."""
        if not await self._attempt(batch):
            return {}
        alone = [
            *(batch.replace(files=[file], removed=[]) for file in batch.files),
            *(batch.replace(files=[], removed=[path]) for path in batch.removed),
        ]
        return {single.paths[0]: error for single in alone if (error := await self._attempt(single))}

    async def _attempt(self, batch: Batch) -> str | None:
        try:
            async with self._parsing:
                files = await asyncio.to_thread(_parsed, batch.files)
            request = CodeApply(overlay=batch.overlay, received=batch.received, files=files, removed=batch.removed)
            await self._deliver(request, batch)
        except TeamgraphError as error:
            return error.message
        except Exception as error:
            log.exception("%s could not be parsed", batch.paths[:3])
            return f"It could not be parsed ({type(error).__name__}). See the ingestion log."
        return None

    async def _deliver(self, request: CodeApply, batch: Batch) -> None:
        while True:
            try:
                await self._runtime.bus.call(CODE_APPLY, request, batch.caller)
                return
            except (Unavailable, DeadlineExceeded, Busy) as error:
                log.warning("a batch waits for memory: %s", error.message)
                await asyncio.sleep(_OUTAGE_PAUSE_S)

    async def _settle(self) -> None:
        """A client normally asks for its files to be linked. This covers one that did not stay."""
        while self._unsettled:
            project, batch = self._unsettled.popitem()
            with suppress(TeamgraphError):
                if await self._queue.waiting(queue_subject(project)):
                    continue
                if (await self._runtime.bus.call(CODE_SETTLE, CodeSettle(), batch.caller)).linking:
                    self._unsettled[project] = batch
                    return


def _parsed(files: Sequence[QueuedFile]) -> list[FileVersion]:
    return [FileVersion(hash=file.hash, parsed=parse_file(file.path, file.text)) for file in files]


async def _hold(message: Msg) -> None:
    while True:
        await asyncio.sleep(ACK_WAIT_S / 3)
        with suppress(nats.errors.Error):
            await message.in_progress()
