import asyncio

import httpx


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
