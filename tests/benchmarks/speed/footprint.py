"""The memory and disk of the whole local stack."""

import asyncio
import contextlib
import time

from tests.benchmarks.speed.sheet import call

AGENTS = 50
_PAUSE_S = 2
_CALLS_A_ROUND = 5


def pss_mb(home):
    """The supervisor and all that descends from it. Neo4j is no part of that."""
    supervisor = home.processes()["gateway"].parent()
    return sum(each.memory_full_info().pss for each in (supervisor, *supervisor.children(recursive=True))) / 1e6


def disk_mb(*folders):
    return sum(file.stat().st_size for folder in folders for file in folder.rglob("*") if file.is_file()) / 1e6


async def soak(home, prompts, seconds):
    """Each agent searches, saves and passes mail on. Returns the calls made, and the memory after each quarter."""
    owner, rounds = home.owner(), []
    agents = [home.as_token(owner.token_create(agent=f"agent{number}")["token"]) for number in range(AGENTS)]
    started = time.monotonic()

    async def work(number, client):
        await asyncio.sleep(_PAUSE_S * number / AGENTS)
        seen = 0
        while time.monotonic() - started < seconds:
            rounds.append(prompt := prompts[len(rounds) % len(prompts)])
            await call(client, "memory_search", query=prompt)
            note = await call(client, "memory_save", text=prompt)
            await call(client, "message_send", to=f"agent{(number + 1) % AGENTS}", text=prompt, notice=True)
            mail = (await call(client, "message_wait", timeout_s=0, after=seen))["messages"]
            seen = mail[-1]["id"] if mail else seen
            await call(client, "memory_forget", id=note["id"])
            await asyncio.sleep(_PAUSE_S)

    async def sample(quarter):
        await asyncio.sleep(seconds * quarter / 4)
        return await asyncio.to_thread(pss_mb, home)

    async with contextlib.AsyncExitStack() as open_clients:
        clients = [await open_clients.enter_async_context(agent.mcp()) for agent in agents]
        samples = asyncio.gather(*map(sample, range(1, 5)))
        await asyncio.gather(*(work(number, client) for number, client in enumerate(clients)))
        return _CALLS_A_ROUND * len(rounds), await samples
