"""Indexing, search, hooks and memory as the corpus grows tenfold, with a static model."""

import asyncio
import itertools
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.speed import floor, footprint, hooks, peers
from tests.benchmarks.speed.corpus import static_model
from tests.benchmarks.speed.sheet import call, p50, p95, timed, timed_call
from tests.support.local_stack import TEAMGRAPH, LocalHome

_SEARCHES = 200
# Indexing crawls under searches that never pause, so they end after this long.
_BUSY_S = 200
_LINEAR_PERCENT, _FLAT_PERCENT = 25, 3


class Size(NamedTuple):
    paths: list[Path]
    index_s_a_chunk: float
    search_ms: float


def measure(folder, settings, corpus, sheet, options):
    model = static_model(folder / "model")
    prompts = corpus.passages(4 * _SEARCHES, seed=2)
    with LocalHome(folder, TEAMGRAPH_EMBEDDER=str(model), **settings) as home, floor.bare_server() as bare:
        home.cli("init", "--client", "claude")
        dev = home.agent("dev")

        def grow_to(wanted):
            paths, before = corpus.fill(home.root, wanted), _chunks(home)
            took_s = _index(home, sheet, before, model=None if options.no_peers or wanted == options.chunks else model)
            chunks, floor_ms = _chunks(home), asyncio.run(floor.floor_ms(bare))
            search_ms = p95(asyncio.run(_searches(dev, [prompts.pop() for _ in range(_SEARCHES)])))
            sheet.against_floor(f"Search, {chunks:,} chunks, p95", search_ms, floor_ms, 10)
            sheet.at_most(f"Memory, {chunks:,} chunks", "", footprint.pss_mb(home), 1200, "MB")
            sheet.note(f"Disk, {chunks:,} chunks", f"{footprint.disk_mb(home.home, folder / 'neo4j'):.0f} MB")
            return Size(paths, took_s / (chunks - before), search_ms)

        small, large = grow_to(options.chunks // 10), grow_to(options.chunks)
        growth = 100 * (large.index_s_a_chunk / small.index_s_a_chunk - 1)
        sheet.at_most("Time to index a chunk, large over small", "", growth, _LINEAR_PERCENT, "%")
        sheet.at_most("Search, large against small", "", large.search_ms / small.search_ms, 3, "x")
        hooks.measure(home, [prompts.pop() for _ in range(100)], sheet)
        edits_ms = [_edit_ms(home, dev, path) for path in large.paths[:: len(large.paths) // 7]]
        sheet.at_most("One edited file searchable again, p50", "", p50(edits_ms) / 1000, 1, "s")
        corpus.fill(home.root, options.chunks * 1.04)
        _search_while_indexing(home, dev, prompts, large.search_ms, sheet)
        _soak(home, prompts, options.soak_s, sheet)
        home.cli("down")
        restart_ms = timed(home.cli, "up", "--detach") + timed(dev.memory_search, query=prompts[0])
        sheet.note("From `up` to the first search's answer", f"{restart_ms / 1000:.1f} s")


def _index(home, sheet, chunks_before, model):
    """The seconds that it took. With a model, semble then indexes the same files."""
    took_s = timed(home.cli, "index") / 1000
    vectors_s = timed(home.cli, "index", "--wait") / 1000
    semble_s = peers.semble_s(home.root, model) if model else None
    rows = {
        f"Index {_chunks(home) - chunks_before:,} chunks until searchable": took_s,
        "The same, until every vector is in too": took_s + vectors_s,
    }
    for work, seconds in rows.items():
        measured = f"{seconds:.1f} s (fsync {floor.fsync_ms(home.home):.2f} ms)"
        if semble_s:
            sheet.at_most(work, f"{measured}; semble {semble_s:.1f} s", seconds / semble_s, 2, "x semble")
        else:
            sheet.note(work, measured)
    return took_s


def _search_while_indexing(home, agent, prompts, idle_ms, sheet):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    before = _chunks(home)
    with subprocess.Popen([*TEAMGRAPH, "index", "--wait"], cwd=home.root, env=home.environment(), **quiet) as indexing:
        deadline = time.monotonic() + _BUSY_S
        samples = asyncio.run(
            _searches(
                agent, itertools.cycle(prompts), lambda: indexing.poll() is not None or time.monotonic() > deadline
            )
        )
    assert indexing.returncode == 0
    work = f"Search without a break while indexing ({_chunks(home) - before:+,} chunks), p95"
    measured = f"{p95(samples):.0f} ms (slowest {max(samples):.0f}; {len(samples)} in {sum(samples) / 1000:.0f} s)"
    sheet.at_most(work, measured, p95(samples) / idle_ms, 2, "x")


def _soak(home, prompts, seconds, sheet):
    calls, samples = asyncio.run(footprint.soak(home, prompts, seconds))
    work = f"Memory, each quarter of {seconds:g} s with {footprint.AGENTS} agents"
    measured = f"{', '.join(f'{each:.0f}' for each in samples)} MB ({calls:,} calls)"
    sheet.at_most(work, measured, 100 * (samples[-1] / samples[0] - 1), _FLAT_PERCENT, "% growth")


def _chunks(home):
    (memory,) = (each for each in home.owner().status()["services"] if each["service"] == "memory")
    return memory["figures"]["index_entries"]


async def _searches(agent, prompts, until=lambda: False):
    samples = []
    async with agent.mcp() as client:
        assert "notices" not in await call(client, "memory_search", query="warm up"), "a signal is off"
        for prompt in prompts:
            samples.append(await timed_call(client, "memory_search", query=prompt))
            if until():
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
