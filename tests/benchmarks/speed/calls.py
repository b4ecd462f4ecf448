"""Starting, mail and notes, on a local stack with default settings."""

import asyncio
import contextlib
import time

from tests.benchmarks.speed import floor, peers
from tests.benchmarks.speed.footprint import pss_mb
from tests.benchmarks.speed.sheet import call, p50, timed, timed_call
from tests.support.local_stack import LocalHome

NOTES = 500
SENDERS = 8
_CALLS_EACH = 100


def measure(folder, settings, corpus, sheet, options):
    with LocalHome(folder, **settings) as home, floor.bare_server() as bare:
        home.cli("up", "--detach")
        home.cli("index", "--wait")
        sheet.at_most("`--help`", "", p50([timed(home.cli, "--help") for _ in range(7)]) / 1000, 0.3, "s")
        sheet.at_most("Warm `up`", "", p50([_restart_ms(home) for _ in range(3)]) / 1000, 5, "s")
        home.cli("search", "checkout total")
        sheet.at_most("Memory, idle", "", pss_mb(home), 500, "MB")
        fsync = f"fsync {floor.fsync_ms(folder):.2f} ms"
        asyncio.run(_mail(home, bare, sheet, fsync))
        notes = corpus.passages(NOTES + 100, seed=1)
        queries = [" ".join(note.split()[3:9]) for note in notes]
        asyncio.run(_notes(home, bare, sheet, fsync, notes, queries))
        if not (options.no_peers or settings):
            asyncio.run(_peer(bare, sheet, notes[:NOTES], queries[:50]))


def _restart_ms(home):
    home.cli("down")
    return timed(home.cli, "up", "--detach")


async def _mail(home, bare, sheet, fsync):
    dev, rev = home.agent("dev"), home.agent("rev")
    senders = [home.agent(f"sender{number}") for number in range(SENDERS)]
    floor_ms = await floor.floor_ms(bare)
    sheet.against_floor("Message, sent to received, p50", p50(await _deliveries(dev, rev)), floor_ms, 3, fsync)
    floor_rate = await _calls_a_second([bare] * SENDERS, "nothing")
    rate = await _calls_a_second(senders, "message_send", to="rev", text="Build 12 is green", notice=True)
    measured = f"{rate:.0f} a second (floor {floor_rate:.0f}; {fsync})"
    sheet.at_least(f"Messages from {SENDERS} senders", measured, rate / floor_rate, 0.5, "x floor")


async def _notes(home, bare, sheet, fsync, notes, queries):
    async with home.agent("dev").mcp() as client:
        floor_ms = await floor.floor_ms(bare)
        saves = [await timed_call(client, "memory_save", text=note) for note in notes[:NOTES]]
        sheet.against_floor("`memory_save`, p50", p50(saves), floor_ms, 4, fsync)
        home.cli("index", "--wait")
        floor_ms = await floor.floor_ms(bare)
        searches = [await _search_ms(client, query) for query in queries[:200]]
        sheet.against_floor(f"Search among {NOTES} notes, p50", p50(searches), floor_ms, 4)
        searches = []
        for note, query in zip(notes[NOTES:], queries[NOTES:], strict=True):
            await call(client, "memory_save", text=note)
            searches.append(await _search_ms(client, query))
        sheet.against_floor("The same, straight after a write", p50(searches), floor_ms, 4)


async def _search_ms(client, query):
    started = time.perf_counter()
    found = await call(client, "memory_search", query=query)
    assert found["hits"] or not any(map(str.isalpha, query)), f"nothing was found for {query!r}"
    return (time.perf_counter() - started) * 1000


async def _peer(bare, sheet, notes, queries):
    floor_ms = await floor.floor_ms(bare)
    for work, took in zip(("save", "search"), await peers.basic_memory_ms(notes, queries), strict=True):
        sheet.note(
            f"basic-memory: {work}, p50", f"{took:.0f} ms (floor {floor_ms:.1f})", f"{took / floor_ms:.0f} x floor"
        )


async def _deliveries(sender, receiver):
    samples, seen = [], 0
    async with sender.mcp() as sending, receiver.mcp() as receiving:
        for number in range(220):
            waiting = asyncio.ensure_future(call(receiving, "message_wait", after=seen))
            await asyncio.sleep(0.03)  # The receiver is to be waiting already, as an idle agent is.
            started = time.perf_counter()
            sent = asyncio.ensure_future(call(sending, "message_send", to="rev", text=f"Step {number}", notice=True))
            seen = (await waiting)["messages"][-1]["id"]
            samples.append((time.perf_counter() - started) * 1000)
            assert (await sent)["id"] == seen
    return samples[20:]


async def _calls_a_second(callers, tool, **arguments):
    async def repeat(client):
        for _ in range(_CALLS_EACH):
            await call(client, tool, **arguments)

    async with contextlib.AsyncExitStack() as open_clients:
        clients = [await open_clients.enter_async_context(caller.mcp()) for caller in callers]
        await asyncio.gather(*(call(client, tool, **arguments) for client in clients))
        started = time.perf_counter()
        await asyncio.gather(*map(repeat, clients))
        return len(clients) * _CALLS_EACH / (time.perf_counter() - started)
