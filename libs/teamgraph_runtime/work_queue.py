"""A JetStream work queue. Each job goes to one worker, and to another if that one dies before it has finished."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

import nats.errors
from nats.aio.msg import Msg
from nats.js import api

from teamgraph_contracts.models import Model
from teamgraph_core.errors import Unavailable
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.tasks import cancel

log = logging.getLogger(__name__)

JobT = TypeVar("JobT", bound=Model)

ACK_WAIT_S = 6.0
"""How soon a dead worker's job goes to another. A live worker reports progress at every third of this."""

_FETCH_TIMEOUT_S = 2.0
_OUTAGE_PAUSE_S = 1.0


class Delivery(NamedTuple, Generic[JobT]):
    job: JobT
    attempt: int
    """1 at the job's first delivery."""


class WorkQueue(Generic[JobT]):
    """A stream of jobs under `subjects`, shared by the workers of one durable consumer.

    `Streams.append` queues a job. Every method raises Unavailable when the bus is away.
    """

    def __init__(self, runtime: Runtime, model: type[JobT], *, stream: str, subjects: str, consumer: str) -> None:
        self._runtime = runtime
        self._streams = runtime.bus.streams
        self._model = model
        self._stream = stream
        self._subjects = subjects
        self._consumer = consumer

    async def ensure(self) -> None:
        """Create the stream unless it exists. Call this before any other method."""
        await self._streams.ensure(self._stream, [self._subjects], retention=api.RetentionPolicy.WORK_QUEUE)

    async def count(self, subject: str = ">") -> int:
        """Return how many jobs under a subject, which may hold wildcards, are queued or running."""
        return sum((await self._streams.counts(self._stream, subject)).values())

    async def consume(self, handle: Callable[[Delivery[JobT]], Awaitable[None]]) -> None:
        """Handle one job at a time until the service drains. A job whose handler raises is delivered again."""
        config = api.ConsumerConfig(ack_wait=ACK_WAIT_S)
        subscription = await self._streams.with_retry(
            lambda: self._streams.jetstream.pull_subscribe(self._subjects, self._consumer, self._stream, config)
        )
        try:
            while not self._runtime.draining.is_set():
                try:
                    for message in await subscription.fetch(1, timeout=_FETCH_TIMEOUT_S):
                        await self._process(message, handle)
                except TimeoutError:
                    continue
                except (nats.errors.Error, Unavailable) as error:
                    log.warning("the queue %s is not available: %s", self._stream, error)
                    await self._runtime.pause(_OUTAGE_PAUSE_S)
        finally:
            with suppress(nats.errors.Error):
                await subscription.unsubscribe()

    async def _process(self, message: Msg, handle: Callable[[Delivery[JobT]], Awaitable[None]]) -> None:
        job = self._model.model_validate_json(message.data)
        heartbeat = asyncio.create_task(_report_progress(message))
        try:
            await handle(Delivery(job, message.metadata.num_delivered))
        finally:
            await cancel(heartbeat)
        await message.ack_sync()


async def _report_progress(message: Msg) -> None:
    while True:
        await asyncio.sleep(ACK_WAIT_S / 3)
        with suppress(nats.errors.Error):
            await message.in_progress()
