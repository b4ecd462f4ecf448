"""Sends one HTTP request on a connection of its own."""

import contextlib
import socket
from collections.abc import Callable, Mapping
from urllib.parse import SplitResult

Transport = Callable[[str, SplitResult, Mapping[str, str], bytes, float], tuple[int, bytes]]
"""Takes the method, URL, headers, body and timeout in seconds, and returns the response's status and body.

It raises OSError, which for a silent server is a TimeoutError.
"""


def exchange(
    method: str, url: SplitResult, headers: Mapping[str, str], body: bytes, timeout_s: float
) -> tuple[int, bytes]:
    """Send a request with `http.client`. This is the default `Transport`."""
    import http.client  # Late, because it takes 16 ms, and the hook passes a transport of its own.

    if url.scheme == "https":
        connection: http.client.HTTPConnection = http.client.HTTPSConnection(url.netloc, timeout=timeout_s)
        connection.connect()
    else:
        connection = http.client.HTTPConnection(url.netloc)
        connection.sock = open_socket(url, timeout_s)
    with contextlib.closing(connection):
        # A server that refuses a large body answers and hangs up before it has all been sent.
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            connection.request(method, request_target(url), body, {"Connection": "close", **headers})
        try:
            with connection.getresponse() as response:
                return response.status, response.read()
        except http.client.HTTPException as error:
            raise ConnectionError("the answer broke off, or is not HTTP") from error


def open_socket(url: SplitResult, timeout_s: float) -> socket.socket:
    """Connect to the host of an `http` URL."""
    host, port = url.hostname or "", url.port or 80
    if host == "localhost":
        # The gateway takes this name for 127.0.0.1, and another program may hold the same port of ::1.
        with contextlib.suppress(ConnectionError):
            return socket.create_connection(("127.0.0.1", port), timeout_s)
    # A host that is given as text would load the IDNA codec, which takes a millisecond.
    return socket.create_connection((host.encode(), port), timeout_s)  # type: ignore[arg-type]


def request_target(url: SplitResult) -> str:
    return f"{url.path}?{url.query}" if url.query else url.path
