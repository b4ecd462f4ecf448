"""compose.cluster.yaml: two replicas of each service, on real Neo4j and three real NATS nodes."""

import itertools
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from teamgraph_contracts.catalog import service_names
from teamgraph_core.client.http import Client
from teamgraph_embeddings.calibration_pairs import PAIRS
from tests.deploy.compose import ComposedDeployment
from tests.support.voyage import Voyage
from tests.support.waiting import eventually

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(scope="module")
def voyage():
    with Voyage() as provider:
        yield provider


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, voyage):
    with ComposedDeployment(tmp_path_factory.mktemp("cluster"), "--cluster", "ada", **voyage.environment()) as stack:
        everything = [*stack.containers("nats"), *stack.containers()]
        stack.run(*everything)
        stack.neo4j.start()
        stack.await_healthy(*everything)
        with pytest.MonkeyPatch.context() as environment:
            stack.log_in(environment)
        yield stack


class Agent:
    """A client behind a load balancer: it takes the gateways in turn, and retries under one key."""

    def __init__(self, cluster, project, name):
        token = project.agent(name).token
        self._gateways = itertools.cycle(
            Client(cluster.address(each, 8477), token) for each in ("gateway", "gateway-2")
        )

    def call(self, operation, key="", **arguments):
        (reply,) = eventually(lambda: [next(self._gateways).call(operation, arguments, key=key)])
        return reply

    def search(self, query, **arguments):
        return [hit["id"] for hit in self.call("memory_search", query=query, **arguments)["hits"]]

    def mail(self):
        received = []
        while page := self.call("message_wait", timeout_s=0, after=received[-1]["id"] if received else 0)["messages"]:
            received += page
        return received


class Traffic:
    """Notes and messages, sent without pause, and what was acknowledged of them."""

    def __init__(self, cluster):
        self._cluster = cluster
        self._project = cluster.project()
        self._reader = Agent(cluster, self._project, "reader")
        self._stopping = threading.Event()
        self._writers = []
        self.notes, self.messages = {}, {}

    @contextmanager
    def flowing(self):
        with ThreadPoolExecutor() as threads:
            self._writers = [
                threads.submit(self._repeat, write, Agent(self._cluster, self._project, name))
                for name, write in (("author", self._save), ("sender", self._send))
            ]
            try:
                self.await_more()
                yield
                self.await_more()
            finally:
                self._stopping.set()
        for writer in self._writers:
            writer.result()

    def await_more(self):
        notes, messages = len(self.notes), len(self.messages)

        def has_moved():
            for writer in filter(lambda writer: writer.done(), self._writers):
                writer.result()
            return len(self.notes) > notes + 2 and len(self.messages) > messages + 2

        eventually(has_moved, 180)

    def assert_each_arrived_once(self):
        assert [(message["id"], message["text"]) for message in self._reader.mail()] == list(self.messages.items())
        stored = self._cluster.neo4j.query(
            "MATCH (n:Note {_partition: $project}) RETURN n.id AS id, n.text AS text", project=self._project.id
        )
        assert {note["id"]: note["text"] for note in stored} == self.notes

    def _repeat(self, write, agent):
        for number in itertools.count():
            write(agent, f"entry{number}")
            if self._stopping.wait(0.1):
                return

    def _save(self, agent, text):
        id = agent.call("memory_save", key=text, text=text)["id"]
        assert id in agent.search(text)
        self.notes[id] = text

    def _send(self, agent, text):
        self.messages[agent.call("message_send", key=text, to="reader", text=text, notice=True)["id"]] = text


def replicas(cluster, service):
    return [each for each in cluster.owner.call("status")["services"] if each["service"] == service]


def streams(cluster, node):
    (account,) = json.loads(cluster.get(node, 8222, "/jsz?streams=true&config=true")[1])["account_details"]
    return account["stream_detail"]


def test_each_service_runs_twice_and_each_stream_has_three_copies(cluster):
    Agent(cluster, cluster.project(), "dev")

    eventually(lambda: all(len(replicas(cluster, service)) == 2 for service in service_names()))
    assert {stream["config"]["num_replicas"] for stream in streams(cluster, "nats")} == {3}


def test_a_note_saved_through_one_replica_is_found_at_once_through_the_other(cluster):
    dev = Agent(cluster, cluster.project(), "dev")

    def served(operation):
        pages = (cluster.get(replica, 9477, "/metrics")[1].splitlines() for replica in cluster.containers("memory"))
        return [[line for line in page if f'"{operation}"' in line] for page in pages]

    def replica_for(operation, **arguments):
        before = served(operation)
        reply = dev.call(operation, **arguments)
        return [old != new for old, new in zip(before, served(operation), strict=True)].index(True), reply

    # The bus picks the replica, so this goes on until each has answered for a note that the other saved.
    crossings = set()
    for number in range(200):
        saver, note = replica_for("memory_save", text=f"fact{number}")
        searcher, found = replica_for("memory_search", query=f"fact{number}")
        assert note["id"] in [hit["id"] for hit in found["hits"]]
        crossings.add((saver, searcher))
        if crossings >= {(0, 1), (1, 0)}:
            return
    pytest.fail(f"Only these pairs of replicas were seen: {crossings}")


def test_a_replica_with_an_empty_disk_rebuilds_its_index_without_embedding_anything(cluster, voyage):
    dev = Agent(cluster, cluster.project(), "dev")
    note = dev.call("memory_save", text="automobile")["id"]
    eventually(lambda: dev.search("car") == [note])
    eventually(lambda: not any(each["figures"].get("vector_backlog") for each in replicas(cluster, "memory")))
    before = len(voyage.embedded)

    for replica in cluster.containers("memory"):
        cluster.kill(replica)
        shutil.rmtree(cluster.disk(replica))
    cluster.run(*cluster.containers("memory"))
    cluster.await_healthy(*cluster.containers("memory"))

    assert dev.search("automobile") == dev.search("car") == [note]
    # A later note is embedded after anything that the rebuild would have queued.
    dev.call("memory_save", text="physician")
    eventually(lambda: "physician" in voyage.embedded)
    calibration = {text for pair in PAIRS for text in pair}
    assert [text for text in voyage.embedded[before:] if text not in calibration] == ["physician"]


def test_a_rolling_restart_under_traffic_loses_nothing(cluster):
    traffic = Traffic(cluster)
    containers = cluster.containers()

    with traffic.flowing():
        for half in (containers[::2], containers[1::2]):
            assert [cluster.stop(container) for container in half] == [0] * len(half)
            traffic.await_more()
            cluster.run(*half)
            cluster.await_healthy(*half)

    traffic.assert_each_arrived_once()


def test_the_loss_of_a_nats_node_under_traffic_loses_nothing(cluster):
    traffic = Traffic(cluster)

    with traffic.flowing():
        busiest = max(streams(cluster, "nats"), key=lambda stream: stream["state"]["last_seq"])
        leader = busiest["cluster"]["leader"].removesuffix("-1")
        cluster.kill(leader)

    traffic.assert_each_arrived_once()
    cluster.run(leader)
    cluster.await_healthy(leader, *cluster.containers())
