"""Consumes a JetStream work queue. Each job goes to one worker, and to another if that one dies before it is done."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

import nats.errors
from nats.aio.msg import Msg
from nats.js import api

from teamgraph_core.errors import Unavailable
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.tasks import cancel

log = logging.getLogger(__name__)

ACK_WAIT_S = 6.0
"""How soon a dead worker's job goes to another. A live worker reports progress at every third of this."""


async def consume(
    runtime: Runtime, handle: Callable[[bytes], Awaitable[object]], *, stream: str, subjects: str, consumer: str
) -> None:
    """Handle one job at a time until the service drains. A job whose handler raises is delivered again."""
    streams, config = runtime.bus.streams, api.ConsumerConfig(ack_wait=ACK_WAIT_S)
    await streams.ensure(stream, [subjects], retention=api.RetentionPolicy.WORK_QUEUE)
    jobs = await streams.with_retry(lambda: streams.jetstream.pull_subscribe(subjects, consumer, stream, config))
    try:
        while not runtime.draining.is_set():
            try:
                for message in await jobs.fetch(1, timeout=2):
                    heartbeat = asyncio.create_task(_report_progress(message))
                    try:
                        await handle(message.data)
                    finally:
                        await cancel(heartbeat)
                    await message.ack_sync()
            except TimeoutError:
                continue
            except (nats.errors.Error, Unavailable) as error:
                log.warning("the queue %s is not available: %s", stream, error)
                await runtime.pause(1)
    finally:
        with suppress(nats.errors.Error):
            await jobs.unsubscribe()


async def _report_progress(message: Msg) -> None:
    while True:
        await asyncio.sleep(ACK_WAIT_S / 3)
        with suppress(nats.errors.Error):
            await message.in_progress()
