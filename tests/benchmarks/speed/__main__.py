"""Measures speed and memory through the public interfaces, beside the references: `make bench`."""

import argparse
import os

from tests.benchmarks.speed import calls, scale, sheet
from tests.benchmarks.speed.corpus import Corpus
from tests.benchmarks.stores import STORES, store_settings
from tests.support.scratch import scratch_folder

PARTS = {"calls": calls.measure, "scale": scale.measure}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", choices=STORES, action="append", help="by default, both")
    parser.add_argument("--part", choices=PARTS, action="append", help="by default, both")
    parser.add_argument("--chunks", type=int, default=100_000, help="the large corpus; the small one is a tenth")
    parser.add_argument("--soak-s", type=float, default=120)
    parser.add_argument("--no-peers", action="store_true", help="leave out semble and basic-memory")
    options = parser.parse_args()
    corpus = Corpus()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.")
    for store in options.store or STORES:
        sheet.heading(store)
        for part in options.part or PARTS:
            with scratch_folder() as folder, store_settings(store, folder) as settings:
                PARTS[part](folder, settings, corpus, sheet.Sheet(allowance=2 if settings else 1), options)


if __name__ == "__main__":
    main()
