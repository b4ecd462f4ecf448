"""Just enough of an MCP client to try a bridge as an agent's client would start it."""

import json
import subprocess
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from teamgraph_cli.doctor.findings import Broken

_HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "doctor", "version": "1"}}
_PATIENCE_S = 90


class Bridge:
    def __init__(self, requests: IO[bytes], responses: IO[bytes]) -> None:
        self._requests, self._responses = requests, responses
        self._sent = 0

    def request(self, method: str, params: Mapping[str, Any]) -> Any:
        """Raises Broken or OSError."""
        self._sent += 1
        message = {"jsonrpc": "2.0", "id": self._sent, "method": method, "params": params}
        self._requests.write(json.dumps(message).encode() + b"\n")
        try:
            response = json.loads(self._responses.readline())
        except ValueError:
            raise Broken(f"The bridge gave no answer to {method}", "Run `teamgraph mcp` here to see why.") from None
        if "error" in response:
            raise Broken(response["error"]["message"])
        return response["result"]

    def call(self, tool: str, **arguments: Any) -> Any:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        if result.get("isError"):
            raise Broken(f"{tool}: {result['content'][0]['text']}")
        return json.loads(result["content"][0]["text"])


@contextmanager
def open_bridge(command: list[str], folder: Path, environment: Mapping[str, str]) -> Iterator[Bridge]:
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, env=environment, bufsize=0, **pipes) as process:
        assert process.stdin and process.stdout
        watchdog = threading.Timer(_PATIENCE_S, process.kill)
        watchdog.start()
        try:
            bridge = Bridge(process.stdin, process.stdout)
            bridge.request("initialize", _HELLO)
            yield bridge
        finally:
            watchdog.cancel()
