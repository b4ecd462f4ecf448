"""compose.yaml from a cold start, over HTTPS, with parts of it missing."""

import asyncio
import ssl
import subprocess

import nats
import pytest

from teamgraph_core.errors import Unavailable
from teamgraph_runtime.bus import BusSettings, connect
from tests.deploy.compose import ComposedDeployment
from tests.support.waiting import eventually

TLS = {"TEAMGRAPH_TLS_CERT": "/etc/teamgraph/tls/cert.pem", "TEAMGRAPH_TLS_KEY": "/etc/teamgraph/tls/key.pem"}


def make_certificate(folder):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    files = ["-keyout", folder / "key.pem", "-out", folder / "cert.pem"]
    subprocess.run([*request.split(), *files], check=True, capture_output=True)
    return folder / "cert.pem"


def found(agent, query):
    return [hit["id"] for hit in agent.memory_search(query=query)["hits"]]


def test_services_start_in_any_order_and_ride_out_each_others_absence(tmp_path, monkeypatch):
    with ComposedDeployment(tmp_path, "ada", scheme="https", TEAMGRAPH_EMBEDDER="none", **TLS) as stack:
        monkeypatch.setenv("SSL_CERT_FILE", str(make_certificate(stack.deploy.path / "tls")))

        # The worst order: the services, then the bus, then the graph.
        stack.run(*stack.containers())
        for container in stack.containers():
            assert eventually(lambda name=container: stack.get(name, 9477, "/healthz"))[0] == 200
        assert not stack.is_healthy("gateway")
        stack.run("nats")
        stack.await_healthy("nats", "gateway", "broker")
        stack.log_in(monkeypatch)
        project = stack.project()
        dev, reviewer = project.agent("dev"), project.agent("reviewer")

        sent = dev.message_send(to="reviewer", text="Is the graph up?")
        assert [message["id"] for message in reviewer.message_wait()["messages"]] == [sent["id"]]
        eventually(lambda: "Neo4j" in stack.get("memory", 9477, "/readyz")[1])
        assert not stack.is_healthy("memory")
        with pytest.raises(Unavailable, match=r"Neo4j .* cannot be reached"):
            dev.memory_save(text="Too early")

        stack.neo4j.start()
        stack.await_healthy(*stack.containers())
        note = dev.memory_save(text="Invoices round half-even")["id"]
        stack.neo4j.kill()
        stack.neo4j.launch()

        for container in set(stack.containers()) - {"memory"}:
            assert "teamgraph_ready" in stack.get(container, 9477, "/metrics")[1]
        reviewer.message_send(reply_to=sent["id"], text="Not just now.")
        stack.kill("broker")
        assert eventually(lambda: found(reviewer, "invoices"), 180) == [note]

        stack.run("broker")
        stack.await_healthy(*stack.containers())
        assert [message["text"] for message in dev.message_wait()["messages"]] == ["Not just now."]
        assert stack.containers() and all(map(stack.is_healthy, stack.containers()))


@pytest.mark.anyio
async def test_the_bus_wants_its_token_and_services_reach_it_over_tls(tmp_path):
    with ComposedDeployment(tmp_path) as stack:
        certificate = make_certificate(tmp_path)
        with (stack.deploy.path / "nats" / "server.conf").open("a") as conf:
            conf.write(f'tls {{ cert_file: "{certificate}", key_file: "{tmp_path / "key.pem"}" }}\n')
        stack.run("nats")
        stack.await_healthy("nats")
        url = stack.address("nats", 4222).replace("http", "tls")
        token = stack.deploy.services()["broker"]["environment"]["TEAMGRAPH_NATS_TOKEN"]

        async def deployment_id(**settings):
            async with asyncio.timeout(30), connect("test", BusSettings(nats_url=url, **settings)) as bus:
                return await bus.deployment_id()

        assert await deployment_id(nats_token=token, nats_ca=certificate)
        stranger = nats.NATS()
        with pytest.raises(nats.errors.Error, match="Authorization Violation"):
            await stranger.connect(url, tls=ssl.create_default_context(cafile=certificate), allow_reconnect=False)
        await stranger.close()
