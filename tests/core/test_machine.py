"""No token goes to the local stack's port unless its gateway holds it."""

import socket

import pytest

from teamgraph_core.client.autostart import LocalStack
from teamgraph_core.client.http import Client, Unreachable
from teamgraph_core.local.locks import locked
from teamgraph_core.local.machine import announce_listening, give_up_url, is_vacated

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
        assert is_vacated(URL)
        stack.publish({"ready": True})
        assert not is_vacated(URL)
        with announce_listening(URL):
            assert not is_vacated(URL)
        assert is_vacated(URL)


def test_joining_another_deployment_at_the_url_ends_the_check(stack):
    with announce_listening(URL):
        give_up_url(URL)
    assert is_vacated(URL)
    give_up_url(URL)
    assert not is_vacated(URL)
