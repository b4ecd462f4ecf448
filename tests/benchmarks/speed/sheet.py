"""Timing, and the table of results."""

import time

import numpy as np


def heading(store):
    print(f"\n## {store}\n\n| Work | Measured | Against | Target | |\n|---|---|---|---|---|", flush=True)


class Sheet:
    """`allowance` widens every target: Neo4j gets twice the embedded store's."""

    def __init__(self, allowance):
        self._allowance = allowance

    def note(self, work, measured, against=""):
        print(f"| {work} | {measured} | {against} | | |", flush=True)

    def at_most(self, work, measured, figure, target, unit):
        self._judge(work, measured, figure, target * self._allowance, unit, figure <= target * self._allowance)

    def against_floor(self, work, took_ms, floor_ms, target, remark=""):
        beside = "; ".join(filter(None, [f"floor {floor_ms:.1f}", remark]))
        self.at_most(work, f"{took_ms:.1f} ms ({beside})", took_ms / floor_ms, target, "x floor")

    def at_least(self, work, measured, figure, target, unit):
        self._judge(work, measured, figure, target / self._allowance, unit, figure >= target / self._allowance)

    def _judge(self, work, measured, figure, target, unit, is_met):
        shown = f"{figure:.0f}" if figure >= 100 else f"{figure:.3g}"
        cells = (measured, f"{shown} {unit}") if measured else (f"{shown} {unit}", "")
        print(f"| {work} | {' | '.join(cells)} | {target:g} {unit} | {'met' if is_met else 'missed'} |", flush=True)


def timed(work, *arguments, **keywords):
    """Milliseconds."""
    started = time.perf_counter()
    work(*arguments, **keywords)
    return (time.perf_counter() - started) * 1000


async def timed_call(client, tool, /, **arguments):
    started = time.perf_counter()
    await call(client, tool, **arguments)
    return (time.perf_counter() - started) * 1000


async def call(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


def p50(samples):
    return float(np.percentile(samples, 50))


def p95(samples):
    return float(np.percentile(samples, 95))
