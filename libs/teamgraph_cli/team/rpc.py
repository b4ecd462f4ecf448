"""Calls from a sandbox to the process outside it. Each agent has its own socket, so none can pose as another."""

import contextlib
import json
import os
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from teamgraph_core.errors import Invalid, TeamgraphError, TooLarge, Unavailable, error_from_wire
from teamgraph_hook.guard.sandbox import SANDBOX_SOCKET

Method = Callable[..., dict[str, Any]]

_MAX_REQUEST_BYTES = 32 * 2**20
_READ_TIMEOUT_S = 30
# A team that an earlier release started, and that still runs, expects this key.
_METHOD_KEY = "errand"


def call(method: str, **arguments: Any) -> dict[str, Any]:
    """Call a method from inside the sandbox. Raises the TeamgraphError that it ended in."""
    request = json.dumps({_METHOD_KEY: method, "arguments": arguments}).encode()
    if len(request) > _MAX_REQUEST_BYTES:
        raise TooLarge(f"That is more than the {_MAX_REQUEST_BYTES // 2**20} MB that can leave the sandbox at once.")
    try:
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as answer:
            connection.connect(SANDBOX_SOCKET)
            connection.sendall(request + b"\n")
            reply: dict[str, Any] = json.load(answer)
    except (OSError, ValueError) as error:
        raise Unavailable(f"Nothing outside the sandbox answered ({error}).") from error
    if "error" in reply:
        raise error_from_wire(**reply["error"])
    return reply


@contextlib.contextmanager
def serving(path: Path, methods: Mapping[str, Method]) -> Iterator[None]:
    """Serve calls, each in a thread of its own, for whoever can reach the socket."""

    class Handler(socketserver.StreamRequestHandler):
        timeout = _READ_TIMEOUT_S

        def handle(self) -> None:
            with contextlib.suppress(OSError):
                self.wfile.write(json.dumps(_dispatch(methods, self.rfile.readline(_MAX_REQUEST_BYTES + 1))).encode())

    path.unlink(missing_ok=True)
    # A socket's path may have about 100 characters, so it is reached through its folder's descriptor.
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        server = socketserver.ThreadingUnixStreamServer(f"/proc/self/fd/{folder}/{path.name}", Handler)
    finally:
        os.close(folder)
    server.daemon_threads = True
    with server:
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def _dispatch(methods: Mapping[str, Method], line: bytes) -> dict[str, Any]:
    try:
        request = json.loads(line)
        return methods[request[_METHOD_KEY]](**request["arguments"])
    except TeamgraphError as error:
        return error.to_wire()
    except Exception as error:
        return Invalid(f"The request could not be carried out: {error!r}").to_wire()
