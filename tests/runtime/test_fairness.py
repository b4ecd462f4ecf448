import asyncio

import httpx

from teamgraph_runtime.concurrency import ConcurrencyLimiter


def test_an_agent_that_floods_is_refused_while_the_others_are_served(deployment, project):
    flooder, other = project.agent("flooder"), project.agent("other")

    async def flood():
        async with httpx.AsyncClient(headers=flooder.client.headers(), trust_env=False, timeout=90) as http:
            url = f"{deployment.url}/v1/message_wait"
            waits = [asyncio.ensure_future(http.post(url, json={"timeout_s": 50})) for _ in range(33)]
            refused = await next(asyncio.as_completed(waits))
            assert await asyncio.to_thread(other.message_wait, timeout_s=0) == {"messages": []}
            await asyncio.to_thread(other.message_send, to="flooder", text="Stop")
            return refused, [response.status_code for response in await asyncio.gather(*waits)]

    refused, statuses = asyncio.run(flood())
    assert "32 calls under way" in refused.json()["error"]["message"]
    assert sorted(statuses) == [200] * 32 + [429]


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
