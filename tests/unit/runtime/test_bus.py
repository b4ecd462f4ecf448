import asyncio
import time
from types import SimpleNamespace

import nats.errors
import pytest

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import Empty, NoArguments
from teamgraph_contracts.operation import Operation
from teamgraph_core.errors import DiskFull
from teamgraph_runtime import disk
from teamgraph_runtime.bus import Bus, BusSettings
from teamgraph_runtime.streams import Streams

PING = Operation(name="ping", service="memory", description="", request=NoArguments, reply=Empty, timeout_s=600)


class ReconnectingClient:
    """Holds the first request through a minute's outage of the bus, and is back before the service is."""

    max_payload = 2**20
    is_connected = True

    def __init__(self):
        self.outage_s = 0

    def jetstream(self, timeout):
        return None

    async def request(self, subject, payload, timeout):
        if not self.outage_s:
            self.outage_s = 60
            raise nats.errors.NoRespondersError
        return SimpleNamespace(headers=None, data=b"{}")


def test_a_call_that_outlasts_an_outage_of_the_bus_still_waits_for_its_service(monkeypatch):
    client, monotonic = ReconnectingClient(), time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + client.outage_s)
    call = Bus(client, BusSettings()).call(PING, NoArguments(), Caller.service("test"))
    assert asyncio.run(call) == Empty()


def test_a_request_that_fails_on_a_full_disk_is_not_repeated(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "MIN_FREE_BYTES", 2**70)
    requests = []

    async def unanswered():
        requests.append("write")
        raise nats.errors.TimeoutError

    with pytest.raises(DiskFull):
        asyncio.run(Streams(ReconnectingClient(), 1, tmp_path).with_retry(unanswered))
    assert requests == ["write"]
