"""The least that the same work could cost: a no-op tool on a bare MCP server, a bare hook, an fsync."""

import contextlib
import os
import socket
import subprocess
import sys

from mcp.server import MCPServer

from teamgraph_core.client.http import Client
from tests.benchmarks.speed.sheet import p50, timed, timed_call
from tests.support.deployment import free_port
from tests.support.project import Api
from tests.support.waiting import eventually

BARE_HOOK = [sys.executable, "-c", "import json, sys; print(json.dumps({'seen': len(json.load(sys.stdin))}))"]


@contextlib.contextmanager
def bare_server():
    """Stateless and answering in JSON, as the gateway does."""
    port = free_port()
    with subprocess.Popen([sys.executable, "-m", __name__, str(port)]) as server:
        try:
            eventually(lambda: _is_listening(port))
            yield Api(Client(f"http://127.0.0.1:{port}"))
        finally:
            server.kill()


async def floor_ms(server):
    """The median. A virtual machine's speed drifts, so it is taken again beside each measure."""
    async with server.mcp() as client:
        return p50([await timed_call(client, "nothing") for _ in range(320)][20:])


def fsync_ms(folder):
    with (folder / "fsync").open("wb", buffering=0) as file:
        return p50([timed(lambda: (file.write(b"x" * 4096), os.fsync(file.fileno()))) for _ in range(100)])


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


if __name__ == "__main__":
    bare = MCPServer("floor", log_level="ERROR")

    @bare.tool()
    async def nothing() -> str:
        return ""

    bare.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]), stateless_http=True, json_response=True)
