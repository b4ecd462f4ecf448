"""No token goes to the local stack's port unless its gateway holds it."""

import socket

import pytest

from teamgraph_core.client.autostart import LocalStack
from teamgraph_core.client.http import Client, Unreachable
from teamgraph_core.client.port_lock import hold_port_lock, is_local_gateway_down, release_url
from teamgraph_core.local.locks import locked

URL = "http://127.0.0.1:1"


@pytest.fixture
def stack(tmp_path, monkeypatch):
    monkeypatch.setenv("TEAMGRAPH_HOME", str(tmp_path))
    LocalStack().remember({"TEAMGRAPH_URL": URL})
    return LocalStack()


def test_another_program_on_the_port_is_sent_nothing(stack):
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        url = f"http://127.0.0.1:{stranger.getsockname()[1]}"
        stack.remember({"TEAMGRAPH_URL": url})
        with pytest.raises(Unreachable, match="not listening"):
            Client(url, "tg_secret").call("memory_recall", {"prompt": "private"}, timeout_s=1)
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):
            stranger.accept()


def test_a_released_stack_is_known_by_its_supervisor_and_a_later_one_by_its_gateway(stack):
    with locked(stack.lock, 0):
        assert is_local_gateway_down(URL)
        stack.publish({"ready": True})
        assert not is_local_gateway_down(URL)
        with hold_port_lock(URL):
            assert not is_local_gateway_down(URL)
        assert is_local_gateway_down(URL)


def test_joining_another_deployment_at_the_url_ends_the_check(stack):
    with hold_port_lock(URL):
        release_url(URL)
    assert is_local_gateway_down(URL)
    release_url(URL)
    assert not is_local_gateway_down(URL)
