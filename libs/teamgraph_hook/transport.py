"""The hook's HTTP transport. `http.client` imports the email and TLS modules, which takes 16 ms."""

import contextlib
from collections.abc import Mapping
from typing import BinaryIO
from urllib.parse import SplitResult

from teamgraph_core.client import transport

_MAX_LINE_BYTES = 65_536


def exchange(
    method: str, url: SplitResult, headers: Mapping[str, str], body: bytes, timeout_s: float
) -> tuple[int, bytes]:
    """Send a request on a plain socket. An `https` URL, which needs those modules anyway, goes to `http.client`."""
    if url.scheme == "https":
        return transport.exchange(method, url, headers, body, timeout_s)
    fields = {"Host": url.netloc, "Connection": "close", "Content-Length": str(len(body)), **headers}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    with transport.open_socket(url, timeout_s) as connection, connection.makefile("rb") as stream:
        # A server that refuses a large body answers and hangs up before it has all been sent.
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            connection.sendall(f"{method} {transport.request_target(url)} HTTP/1.1\r\n{head}\r\n".encode() + body)
        try:
            return _read_response(stream)
        except ValueError as error:
            raise ConnectionError("the answer broke off, or is not HTTP") from error


def _read_response(stream: BinaryIO) -> tuple[int, bytes]:
    _, status, *_ = stream.readline(_MAX_LINE_BYTES).split()
    fields = {}
    while line := stream.readline(_MAX_LINE_BYTES).strip():
        name, _, value = line.lower().partition(b":")
        fields[name] = value.strip()
    if int(status) < 200:
        return _read_response(stream)
    if fields.get(b"transfer-encoding") == b"chunked":
        chunks = []
        while size := int(stream.readline(_MAX_LINE_BYTES).partition(b";")[0], 16):
            chunks.append(_read_exactly(stream, size + len(b"\r\n"))[:size])
        return int(status), b"".join(chunks)
    length = fields.get(b"content-length")
    return int(status), stream.read() if length is None else _read_exactly(stream, int(length))


def _read_exactly(stream: BinaryIO, size: int) -> bytes:
    if len(data := stream.read(size)) < size:
        raise ValueError(f"{len(data)} of {size} bytes came")
    return data
