import socket

from teamgraph_cli import delays
from teamgraph_cli.connection import Connection
from teamgraph_contracts.operations.search import MEMORY_SEARCH, MemorySearch
from teamgraph_core.workspace.checkout import find_checkout
from tests.support.waiting import eventually


def test_a_command_says_that_a_frozen_deployment_does_not_answer(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(delays, "_FIRST_PROBE_S", 0)
    monkeypatch.setattr(delays, "_PROBE_TIMEOUT_S", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as frozen:
        monkeypatch.setenv("TEAMGRAPH_URL", f"http://127.0.0.1:{frozen.getsockname()[1]}")
        monkeypatch.setenv("TEAMGRAPH_TOKEN", "tg_any")
        connection = Connection(find_checkout(tmp_path))
        capsys.readouterr()

        def wait_until_told(*_, **__):
            return {"hits": [], "notices": [eventually(lambda: capsys.readouterr().err)]}

        monkeypatch.setattr(connection.client, "call", wait_until_told)
        assert "does not answer" in connection.call(MEMORY_SEARCH, MemorySearch(query="tax")).notices[0]
