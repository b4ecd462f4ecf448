import asyncio

from teamgraph_runtime.concurrency import ConcurrencyLimiter


def test_a_callers_queue_holds_up_only_that_caller():
    limiter, started = ConcurrencyLimiter(running=3, running_per_caller=2, queued_per_caller=10), []

    async def work(caller, release):
        async with limiter.slot(caller):
            started.append(caller)
            await release.wait()

    async def race():
        held, free = asyncio.Event(), asyncio.Event()
        free.set()
        flood = asyncio.gather(*(work("flooder", held) for _ in range(10)))
        await asyncio.create_task(work("other", free))
        assert started == ["flooder", "flooder", "other"]
        held.set()
        await flood

    asyncio.run(race())
