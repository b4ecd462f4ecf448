"""Fills the disk under a local stack, and frees it again. A program of its own, since it needs a mount namespace."""

import contextlib
import itertools
import json
import sys

from teamgraph_core.errors import TeamgraphError
from tests.faults import disk
from tests.support.local_stack import LocalHome
from tests.support.scratch import scratch_folder


def main(folder):
    with disk.mounted(folder), LocalHome(folder, TEAMGRAPH_EMBEDDER="none") as home:
        home.cli("up", "--detach")
        dev, rev = home.agent("dev"), home.agent("rev")
        acknowledged = [dev.message_send(to="rev", text="Before")["id"]]
        with disk.full(folder), contextlib.suppress(TeamgraphError):
            for number in itertools.count():
                filler = {"to": "rev", "text": f"Filler {number} " * 300}
                acknowledged.append(dev.client.call("message_send", filler, timeout_s=1)["id"])
        acknowledged.append(dev.client.call("message_send", {"to": "rev", "text": "After"}, retry_for_s=60)["id"])

        received = [0]
        while page := rev.message_wait(after=received[-1], timeout_s=0)["messages"]:
            received += [message["id"] for message in page]
        print(json.dumps({"acknowledged": acknowledged, "received": received[1:]}))


if __name__ == "__main__":
    if not disk.enter_own_namespace():
        sys.exit("Filling a disk needs Linux's user namespaces.")
    with scratch_folder() as scratch:
        (scratch / "disk").mkdir()
        main(scratch / "disk")
