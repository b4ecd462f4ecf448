"""Measures speed and memory through the public interfaces, beside the references: `make bench`."""

import argparse
import os
from contextlib import ExitStack

from tests.benchmarks.__main__ import STORES
from tests.benchmarks.speed import calls, floor, scale, sheet
from tests.benchmarks.speed.corpus import Corpus
from tests.support.neo4j import Neo4jProcess
from tests.support.scratch import scratch_folder

PARTS = ("calls", "scale")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", choices=STORES, action="append", help="by default, both")
    parser.add_argument("--part", choices=PARTS, action="append", help="by default, both")
    parser.add_argument("--chunks", type=int, default=100_000, help="the large corpus; the small one is a tenth")
    parser.add_argument("--soak-s", type=float, default=120)
    parser.add_argument("--no-peers", action="store_true", help="leave out semble and basic-memory")
    options = parser.parse_args()
    corpus = Corpus()
    with scratch_folder() as scratch:
        print(f"{os.cpu_count()} cores; an fsync takes {floor.fsync_ms(scratch):.2f} ms.")
        for store in options.store or STORES:
            sheet.heading(store)
            for part in options.part or PARTS:
                with ExitStack() as running:
                    folder = scratch / store / part
                    settings = running.enter_context(Neo4jProcess(folder / "neo4j")).env if store == "neo4j" else {}
                    measure = {"calls": calls.measure, "scale": scale.measure}[part]
                    measure(folder, settings, corpus, sheet.Sheet(allowance=2 if settings else 1), options)


if __name__ == "__main__":
    main()
