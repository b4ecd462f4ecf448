"""The work queue and the lease, on real NATS."""

import asyncio
import contextlib
import secrets
import time

import pytest

from teamgraph_core.errors import Unavailable
from teamgraph_runtime import lease, work_queue
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.directory import Directory
from teamgraph_runtime.health import Health
from teamgraph_runtime.lease import Lease, LeaseRecord


class Guarded(LeaseRecord):
    items: list[str] = []


@pytest.fixture(autouse=True)
def short_timeouts(monkeypatch):
    monkeypatch.setattr(lease, "LEASE_S", 0.3)
    monkeypatch.setattr(work_queue, "ACK_WAIT_S", 1.0)


@contextlib.asynccontextmanager
async def connected(deployment):
    async with deployment.bus() as bus, asyncio.timeout(60):
        yield Runtime(bus, Directory(bus), Health("test"), asyncio.Event())


def new_bucket(runtime):
    return Bucket(runtime.bus.streams, f"TEST_{secrets.token_hex(4)}", Guarded)


def test_a_job_is_delivered_again_if_its_handler_fails_and_leaves_the_queue_when_done(deployment):
    attempts = []

    async def scenario():
        async with connected(deployment) as runtime:
            name = secrets.token_hex(4)
            streams, stream = runtime.bus.streams, f"TEST_{name}"

            async def handle(job):
                attempts.append((job, await streams.count(stream), await streams.count(stream, f"{name}.other")))
                if len(attempts) == 1:
                    raise Unavailable("Memory is away.")
                runtime.draining.set()

            await asyncio.gather(
                work_queue.consume(runtime, handle, stream=stream, subjects=f"{name}.>", consumer="test"),
                streams.append(f"{name}.shop", b"index"),
            )
            assert await streams.count(stream) == 0

    asyncio.run(scenario())
    assert attempts == [(b"index", 1, 0)] * 2


def test_a_lease_excludes_others_until_it_expires_and_keeps_the_state_beside_it(deployment):
    async def scenario():
        async with connected(deployment) as runtime:
            bucket, holders = new_bucket(runtime), []

            async def work():
                holders.append((await bucket.get("key")).holder)

            await bucket.put("key", Guarded(holder="other", until=time.time() + 600, items=["kept"]))
            assert not await Lease(bucket, "key", "me").run(work)
            await bucket.update("key", lambda record: record.replace(until=1))
            assert await Lease(bucket, "key", "me").run(work)
            assert (holders, await bucket.get("key")) == (["me"], Guarded(items=["kept"]))

    asyncio.run(scenario())


def test_work_is_cancelled_when_its_lease_is_taken_over(deployment):
    async def scenario():
        async with connected(deployment) as runtime:
            bucket, taken = new_bucket(runtime), Guarded(holder="other", until=time.time() + 600)

            async def work():
                await bucket.put("key", taken)
                await asyncio.Event().wait()

            assert not await Lease(bucket, "key", "me").run(work)
            assert await bucket.get("key") == taken

    asyncio.run(scenario())


def test_an_outage_cancels_the_work_unless_it_is_to_survive_one(deployment):
    async def scenario(survives_outage):
        async with connected(deployment) as runtime:
            bucket, failures = new_bucket(runtime), asyncio.Queue()

            async def fail(key, decide):
                failures.put_nowait(key)
                raise Unavailable("The bus is away.")

            async def work():
                bucket.update = fail
                for _ in range(2):
                    await failures.get()

            return await Lease(bucket, "key", "me").run(work, survives_outage=survives_outage)

    assert asyncio.run(scenario(survives_outage=True))
    with pytest.raises(Unavailable):
        asyncio.run(scenario(survives_outage=False))
