"""Errands: what a sandboxed agent has done outside for it. Each agent has a socket of its own, so none can pose."""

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
from teamgraph_hook.guard.protected import SANDBOX_SOCKET

Errand = Callable[..., dict[str, Any]]

LARGEST_REQUEST = 32 * 2**20
_READ_TIMEOUT_S = 30


def in_sandbox() -> bool:
    return Path(SANDBOX_SOCKET).exists()


def send(errand: str, **arguments: Any) -> dict[str, Any]:
    """From inside the sandbox. Raises the TeamgraphError that the errand ended in."""
    request = json.dumps({"errand": errand, "arguments": arguments}).encode()
    if len(request) > LARGEST_REQUEST:
        raise TooLarge(f"That is more than the {LARGEST_REQUEST // 2**20} MB that can leave the sandbox at once.")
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
def serving(path: Path, errands: Mapping[str, Errand]) -> Iterator[None]:
    """Run errands, one at a time, for whoever can reach the socket."""

    class Handler(socketserver.StreamRequestHandler):
        timeout = _READ_TIMEOUT_S

        def handle(self) -> None:
            with contextlib.suppress(OSError):
                self.wfile.write(json.dumps(_answer(errands, self.rfile.readline(LARGEST_REQUEST + 1))).encode())

    path.unlink(missing_ok=True)
    # A socket's path may have about 100 characters, so it is reached through its folder's descriptor.
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        server = socketserver.UnixStreamServer(f"/proc/self/fd/{folder}/{path.name}", Handler)
    finally:
        os.close(folder)
    with server:
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def _answer(errands: Mapping[str, Errand], line: bytes) -> dict[str, Any]:
    try:
        request = json.loads(line)
        return errands[request["errand"]](**request["arguments"])
    except TeamgraphError as error:
        return error.to_wire()
    except Exception as error:
        return Invalid(f"The request could not be carried out: {error!r}").to_wire()
