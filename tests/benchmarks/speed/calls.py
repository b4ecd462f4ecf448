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
        asyncio.run(_calls(home, bare, corpus, sheet, with_peers=not (options.no_peers or settings)))


def _restart_ms(home):
    home.cli("down")
    return timed(home.cli, "up", "--detach")


async def _calls(home, bare, corpus, sheet, with_peers):
    floor_ms = await floor.floor_ms(bare)
    sheet.note("The floor: a no-op tool, p50", f"{floor_ms:.1f} ms")

    def against_floor(work, samples, target):
        sheet.at_most(work, f"{p50(samples):.1f} ms", p50(samples) / floor_ms, target, "x floor")

    dev, rev = home.agent("dev"), home.agent("rev")
    against_floor("Message, sent to received, p50", await _deliveries(dev, rev), 3)
    idle_rate = await _calls_a_second([bare] * SENDERS, "nothing")
    senders = [home.agent(f"sender{number}") for number in range(SENDERS)]
    rate = await _calls_a_second(senders, "message_send", to="rev", text="Build 12 is green", notice=True)
    sheet.at_least(f"Messages from {SENDERS} senders", f"{rate:.0f} a second", rate / idle_rate, 0.5, "x floor")

    notes = corpus.passages(NOTES + 100, seed=1)
    queries = [" ".join(note.split()[3:9]) for note in notes]
    async with dev.mcp() as client:
        saves = [await timed_call(client, "memory_save", text=note) for note in notes[:NOTES]]
        against_floor("`memory_save`, p50", saves, 4)
        home.cli("index", "--wait")
        searches = [await timed_call(client, "memory_search", query=query) for query in queries[:200]]
        against_floor(f"Search among {NOTES} notes, p50", searches, 4)
        searches = []
        for note, query in zip(notes[NOTES:], queries[NOTES:], strict=True):
            await call(client, "memory_save", text=note)
            searches.append(await timed_call(client, "memory_search", query=query))
        against_floor("The same, straight after a write", searches, 4)
    if with_peers:
        for work, took in zip(
            ("save", "search"), await peers.basic_memory_ms(notes[:NOTES], queries[:50]), strict=True
        ):
            sheet.note(f"basic-memory: {work}, p50", f"{took:.0f} ms", f"{took / floor_ms:.0f} x floor")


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
