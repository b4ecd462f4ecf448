"""The event log under restarts, replicas and snapshots, on each nats-server that is installed."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.deployment import Deployment, system_nats_server
from tests.support.neo4j import skip_unless_in_ci
from tests.support.waiting import eventually


@pytest.fixture(scope="module", params=["current", "system"])
def small(request, tmp_path_factory):
    server = system_nats_server() if request.param == "system" else None
    if request.param == "system" and not server:
        skip_unless_in_ci("The tests of NATS 2.9 need Debian's nats-server package.")
    folder, settings = tmp_path_factory.mktemp("log"), {"TEAMGRAPH_SNAPSHOT_EVERY": "10"}
    with Deployment(folder, "gateway", "broker", settings=settings, nats_server=server) as deployment:
        yield deployment


def received(agent):
    return [message["text"] for message in agent.message_wait(timeout_s=0)["messages"]]


def entries_in_log(deployment, project):
    async def count():
        async with deployment.bus() as bus:
            return len([entry async for entry in bus.streams.read("TG_LOG", f"tg.log.{project.id}")])

    return asyncio.run(count())


def test_two_replicas_keep_one_history_that_outlives_them_and_the_bus(small):
    project = small.project()
    dev, rev = project.agent("dev"), project.agent("rev")
    small.start("broker", name="second")

    def send(number):
        return dev.client.call("message_send", {"to": "rev", "text": str(number)}, key=str(number), retry_for_s=60)

    with ThreadPoolExecutor(6) as pool:
        ids = [sent["id"] for sent in pool.map(send, range(60))]
    assert sorted(ids) == list(range(1, 61))
    eventually(lambda: entries_in_log(small, project) <= 10)
    for name in ("second", "broker", "nats"):
        small.kill(name)
    small.start_bus()
    small.start("broker")
    assert send(7)["id"] == ids[7]
    assert sorted(map(int, received(rev))) == list(range(60))


@pytest.mark.parametrize("service", ["broker", "gateway"])
def test_a_wait_returns_empty_when_a_service_drains(small, service):
    project = small.project()
    dev = project.agent("dev")
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(dev.message_wait, timeout_s=50)
        eventually(lambda: project.owner.team_status()["agents"][0]["status"] == "idle")
        assert small.stop(service) == 0
        assert waiting.result()["messages"] == []
    small.start(service)
