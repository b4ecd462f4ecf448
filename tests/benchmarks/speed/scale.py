"""Indexing, search, hooks and memory as the corpus grows tenfold, with a static model."""

import asyncio
import subprocess
import time

from tests.benchmarks.speed import floor, footprint, hooks, peers
from tests.benchmarks.speed.corpus import static_model
from tests.benchmarks.speed.sheet import call, p50, p95, timed, timed_call
from tests.support.local_stack import TEAMGRAPH, LocalHome

_BYTES_A_CHUNK = 1250
_SEARCHES = 200


def measure(folder, settings, corpus, sheet, options):
    model = static_model(folder / "model")
    prompts = corpus.passages(4 * _SEARCHES, seed=2)
    with LocalHome(folder, TEAMGRAPH_EMBEDDER=str(model), **settings) as home, floor.bare_server() as bare:
        home.cli("init", "--client", "claude")
        dev, floor_ms = home.agent("dev"), asyncio.run(floor.floor_ms(bare))
        rates, searches_ms, chunks = [], [], 0
        for wanted in (options.chunks // 10, options.chunks):
            paths = corpus.fill(home.root, wanted * _BYTES_A_CHUNK)
            took_s = timed(home.cli, "index") / 1000
            vectors_s = timed(home.cli, "index", "--wait") / 1000
            added, chunks = _chunks(home) - chunks, _chunks(home)
            rates.append(added / took_s)
            work, measured = (
                f"Index {added:,} chunks until searchable",
                f"{took_s:.1f} s; vectors {vectors_s:.0f} s later",
            )
            if wanted < options.chunks and not options.no_peers:
                sheet.at_most(work, measured, took_s / peers.semble_s(home.root, model), 2, "x semble")
            else:
                sheet.note(work, measured, f"{rates[0] / rates[-1]:.2f} x the time for each chunk")
            searches_ms.append(p95(asyncio.run(_searches(dev, [prompts.pop() for _ in range(_SEARCHES)]))))
            work = f"Search, {chunks:,} chunks, p95"
            sheet.at_most(work, f"{searches_ms[-1]:.0f} ms", searches_ms[-1] / floor_ms, 10, "x floor")
            sheet.at_most(f"Memory, {chunks:,} chunks", "", footprint.pss_mb(home), 1200, "MB")
        sheet.at_most("Search, large against small", "", searches_ms[1] / searches_ms[0], 3, "x")
        hooks.measure(home, [prompts.pop() for _ in range(100)], sheet)
        edits_ms = [_edit_ms(home, dev, path) for path in paths[:: len(paths) // 7]]
        sheet.at_most("One edited file searchable again, p50", "", p50(edits_ms) / 1000, 1, "s")
        corpus.fill(home.root, int(options.chunks * _BYTES_A_CHUNK * 1.1))
        with subprocess.Popen([*TEAMGRAPH, "index"], cwd=home.root, env=home.environment(), **_QUIET) as indexing:
            busy_ms = p95(asyncio.run(_searches(dev, prompts * 100, until=indexing.poll)))
        sheet.at_most("Search while indexing, p95", f"{busy_ms:.0f} ms", busy_ms / searches_ms[1], 2, "x")
        home.cli("index", "--wait")
        rounds, samples = asyncio.run(footprint.soak(home, prompts, options.soak_s))
        work = f"Memory, each quarter of {options.soak_s:g} s with {footprint.AGENTS} agents"
        sheet.note(work, f"{', '.join(f'{each:.0f}' for each in samples)} MB", f"{5 * rounds:,} calls")


_QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def _chunks(home):
    (memory,) = (each for each in home.owner().status()["services"] if each["service"] == "memory")
    return memory["figures"]["index_entries"]


async def _searches(agent, prompts, until=lambda: None):
    samples = []
    async with agent.mcp() as client:
        assert "notices" not in await call(client, "memory_search", query="warm up"), "a signal is off"
        for prompt in prompts:
            samples.append(await timed_call(client, "memory_search", query=prompt))
            if until() is not None:
                break
    return samples


def _edit_ms(home, agent, path):
    """From saving the file, through the command that a hook's worker also runs, to finding the new text."""
    marker = f"marker_{time.time_ns()}"
    started = time.perf_counter()
    with (home.root / path).open("a") as file:
        file.write(f"\n\ndef {marker}():\n    return 1\n")
    home.cli("index", str(path))
    assert marker in agent.memory_search(query=marker, limit=1)["hits"][0]["text"]
    return (time.perf_counter() - started) * 1000
