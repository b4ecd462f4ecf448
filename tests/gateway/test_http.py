import json
import re

import httpx
import pytest

from teamgraph_contracts.catalog import operations, public_operations
from teamgraph_core.errors import Unavailable
from tests.support.deployment import Deployment, free_port
from tests.support.waiting import eventually


@pytest.fixture
def http(deployment, project):
    headers = project.agent("dev").client.headers()
    with httpx.Client(base_url=deployment.url, headers=headers, trust_env=False, timeout=60) as client:
        yield client


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "elsewhere.example"}, 403),
    ],
)
def test_every_data_route_refuses_strangers(http, headers, status):
    for path in ("/mcp", *(f"/v1/{name}" for name in public_operations())):
        response = http.post(path, json={}, headers=headers)
        assert (path, response.status_code) == (path, status)
        assert set(response.json()["error"]) == {"code", "message"}


def test_operations_between_services_have_no_route(http):
    internal = operations().keys() - public_operations().keys()
    assert internal
    for name in internal:
        assert http.post(f"/v1/{name}", json={}).status_code == 404


@pytest.mark.parametrize(
    ("path", "body", "status", "explanation"),
    [
        ("message_snd", b"{}", 404, "Did you mean 'message_send'"),
        ("message_send", b"{nope", 400, "not JSON"),
        ("message_send", b"[" * 100_000, 400, "not JSON"),
        ("message_send", b"\xff\x00\x01", 400, "not JSON"),
        ("message_send", b"[1]", 400, "JSON object"),
        ("message_send", b'{"to": "dev"}', 400, "text: required"),
        ("message_send", b'{"to": "dev", "txt": "x"}', 400, "Did you mean 'text'"),
        ("message_wait", b'{"timeout_s": NaN}', 400, "finite"),
        ("message_send", b" " * (6 * 2**20 + 1), 413, "limit"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_gets_an_error_that_names_the_cause(http, path, body, status, explanation):
    response = http.post(f"/v1/{path}", content=body)
    assert response.status_code == status
    assert explanation in response.json()["error"]["message"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_saved_on_windows_or_cut_inside_an_emoji_is_read(http, encoding):
    http.post("/v1/message_send", content='{"to": "dev",\r\n"text": "Grüße \\ud83d"}'.encode(encoding))
    assert http.post("/v1/message_wait").json()["messages"][0]["text"] == "Grüße \ufffd"


def test_the_reference_lists_every_operation_and_loads_nothing_from_elsewhere(http):
    assert set(http.get("/openapi.json").json()["paths"]) == {f"/v1/{name}" for name in public_operations()}
    page = http.get("/docs").text
    assert "POST /v1/message_send" in page
    assert not re.search(r"(src|href)=\"?(https?:)?//", page)


def test_a_request_has_one_id_in_the_logs_of_every_service_it_touches(deployment, project):
    project.owner.message_history()
    lines = [json.loads(line) for line in deployment.log("services").splitlines() if '"message_history"' in line]
    assert {line["service"] for line in lines if line["request_id"] == lines[-1]["request_id"]} == {"gateway", "broker"}


def test_the_gateway_rides_out_the_absence_of_the_broker_and_the_bus(tmp_path):
    port = free_port()
    with Deployment(tmp_path, "gateway", "broker") as deployment, httpx.Client(trust_env=False, timeout=60) as http:
        dev = deployment.project().agent("dev")
        deployment.stop("broker")
        assert dev.whoami()["name"] == "dev"
        assert "broker" in dev.status()["missing"]
        with pytest.raises(Unavailable, match="broker service is not running"):
            dev.team_status()

        deployment.kill("nats")
        deployment.launch("broker", settings={"TEAMGRAPH_HEALTH_PORT": str(port)})
        eventually(lambda: http.get(f"{deployment.url}/readyz").status_code == 503)
        assert http.post(f"{deployment.url}/v1/whoami", headers=dev.client.headers()).status_code == 503
        assert http.get(f"{deployment.url}/healthz").status_code == 200

        deployment.start_bus()
        deployment.await_ready("gateway", "broker")
        dev.team_status()
        assert http.get(f"http://127.0.0.1:{port}/readyz").json()["ready"]
        metrics = http.get(f"http://127.0.0.1:{port}/metrics").text
        assert 'teamgraph_requests_total{operation="team_status",outcome="ok",service="broker"} 1' in metrics
