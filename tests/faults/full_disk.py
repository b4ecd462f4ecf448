"""Fills the disk under a local stack, and frees it again. A program of its own, since it needs a mount namespace."""

import json
import sys

import pytest

from teamgraph_core.errors import DiskFull
from tests.faults import disk
from tests.support.local_stack import LocalHome
from tests.support.scratch import scratch_folder
from tests.support.waiting import eventually


def refusal(api, operation, **arguments):
    with pytest.raises(DiskFull) as raised:
        api.client.call(operation, arguments, retry_for_s=3600)
    return raised.value.message


def main(folder):
    with disk.mounted(folder), LocalHome(folder, TEAMGRAPH_EMBEDDER="none") as home:
        home.cli("up", "--detach")
        dev, rev = home.agent("dev"), home.agent("rev")
        owner = home.owner()
        acknowledged = [dev.message_send(to="rev", text="Before")["id"]]
        with disk.full(folder):
            refusals = [
                refusal(dev, "message_send", to="rev", text="During"),
                refusal(dev, "memory_save", text="During"),
                refusal(dev, "task_add", title="During"),
                refusal(owner, "token_create", agent="qa"),
            ]
            reports = [home.cli(command, status=1).stdout for command in ("status", "doctor")]
            dev.memory_search(query="Before")
        acknowledged.append(dev.client.call("message_send", {"to": "rev", "text": "After"}, retry_for_s=60)["id"])
        dev.client.call("memory_save", {"text": "After"}, retry_for_s=60)
        eventually(lambda: home.status()["ready"])

        received = [0]
        while page := rev.message_wait(after=received[-1], timeout_s=0)["messages"]:
            received += [message["id"] for message in page]
        print(json.dumps({"acknowledged": acknowledged, "received": received[1:], "said": refusals + reports}))


if __name__ == "__main__":
    if not disk.enter_own_namespace():
        sys.exit("Filling a disk needs Linux's user namespaces.")
    with scratch_folder() as scratch:
        (scratch / "disk").mkdir()
        main(scratch / "disk")
