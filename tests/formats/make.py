"""Write a fixture of today's formats: `python -m tests.formats.make tests/formats/version_N`.

A fixture stands for what users have on their disks. Once its version is released, it is never made again.
"""

import gzip
import json
import shutil
import sys
from pathlib import Path

from tests.support import sample
from tests.support.deployment import Deployment, system_nats_server
from tests.support.scratch import scratch_folder


def make(fixture, folder):
    # Every later server opens what the oldest one wrote.
    server = system_nats_server() or sys.exit("This needs the oldest NATS that we support: Debian's nats-server.")
    with Deployment(folder, together=True, nats_server=server) as deployment:
        # The fixture is opened on other machines, where this checkout is not.
        deployment.sees_checkouts = False
        project, tokens = sample.fill(deployment)
        answers = sample.ask(deployment.url, tokens)
        project.cli("backup", fixture / "archive.jsonl.gz")
        assert deployment.stop("services") == 0
        deployment.stop("nats")
    shutil.copy(project.root / "teamgraph.toml", fixture)
    (fixture / "graph.sqlite3.gz").write_bytes(gzip.compress((deployment.home / "store/graph.sqlite3").read_bytes()))
    shutil.make_archive(fixture / "bus", "zip", folder / "nats", "jetstream")
    expected = {
        # Without their prefix, these made-up tokens do not alarm secret scanners.
        "tokens": {agent: token.removeprefix("tg_") for agent, token in tokens.items()},
        "questions": sample.QUESTIONS,
        "answers": answers,
    }
    (fixture / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    target = Path(sys.argv[1]).absolute()
    target.mkdir(exist_ok=True)
    with scratch_folder() as scratch:
        make(target, scratch)
