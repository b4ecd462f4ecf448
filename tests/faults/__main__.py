"""Work on a real deployment while its parts fail, then check that no promise was broken. See docs/benchmarks.md."""

import argparse
import json
import shutil
import sys
import tempfile
from contextlib import nullcontext
from dataclasses import asdict
from functools import partial
from pathlib import Path

from tests.faults import disk
from tests.faults.history import History
from tests.faults.run import run
from tests.faults.stage import Stage
from tests.support.scratch import scratch_folder

STORES = ("sqlite", "neo4j")

tell = partial(print, file=sys.stderr, flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("--store", choices=STORES, help="by default, one after the other")
    parser.add_argument("--operations", type=int, default=10_000)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", action="append", default=[], metavar="FAULT", help='such as "kill a NATS node"')
    options = parser.parse_args()
    if not (may_mount := disk.enter_own_namespace()):
        tell("The disk is not filled in this run: that needs Linux's user namespaces.")
    figures = {store: run_on(store, options, may_mount) for store in ([options.store] if options.store else STORES)}
    print(json.dumps(figures, indent=2))
    return int(any(map(has_failed, figures.values())))


def run_on(store, options, may_mount):
    history, figures = History(), None
    with scratch_folder() as folder:
        data = folder / "disk"
        data.mkdir()
        try:
            with disk.mounted(data) if may_mount else nullcontext(), Stage(folder, data, store) as stage:
                plan = {"operations": options.operations, "count": options.faults, "only": options.only}
                figures = run(stage, history, seed=options.seed, tell=partial(tell, f"{store}:"), **plan)
        finally:
            if figures is None or has_failed(figures):
                tell(f"The history and the logs are in {keep_evidence(folder, history)}")
    return figures


def has_failed(figures):
    return bool(figures["findings"] or figures["planted faults missed"])


def keep_evidence(folder, history):
    kept = Path(tempfile.mkdtemp(prefix="teamgraph-faults-"))
    for log in folder.glob("*.log"):
        shutil.copy(log, kept)
    with (kept / "history.jsonl").open("w") as lines:
        for event in (*history.writes.values(), *history.reads):
            print(json.dumps(asdict(event), default=sorted), file=lines)
    return kept


if __name__ == "__main__":
    sys.exit(main())
