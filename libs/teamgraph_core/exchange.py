"""One HTTP exchange on a connection of its own.

`http.client` imports the email and TLS modules, which would add a quarter to the time of every hook.
"""

import contextlib
import socket
from collections.abc import Mapping
from typing import BinaryIO
from urllib.parse import urlsplit

_LONGEST_LINE = 65_536


def exchange(method: str, url: str, headers: Mapping[str, str], body: bytes, timeout_s: float) -> tuple[int, bytes]:
    """Returns status and body. Raises OSError, which for a silent server is a TimeoutError."""
    address = urlsplit(url)
    fields = {"Host": address.netloc, "Connection": "close", "Content-Length": str(len(body)), **headers}
    target = f"{address.path or '/'}?{address.query}".removesuffix("?")
    lines = [f"{method} {target} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items())]
    if not all(line.isascii() and line.isprintable() for line in lines):
        raise OSError("a header holds characters that HTTP cannot carry")
    with _connect(address.scheme, address.hostname or "", address.port, timeout_s) as connection:
        # A server that refuses a large body answers and hangs up before it has all been sent.
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            connection.sendall("\r\n".join([*lines, "", ""]).encode() + body)
        with connection.makefile("rb") as stream:
            try:
                return _response(stream)
            except ValueError as error:
                raise ConnectionError("the answer broke off, or is not HTTP") from error


def _connect(scheme: str, host: str, port: int | None, timeout_s: float) -> socket.socket:
    connection = socket.create_connection((host, port or (443 if scheme == "https" else 80)), timeout_s)
    if scheme != "https":
        return connection
    import ssl

    return ssl.create_default_context().wrap_socket(connection, server_hostname=host)


def _response(stream: BinaryIO) -> tuple[int, bytes]:
    _, status, *_ = stream.readline(_LONGEST_LINE).split()
    fields = {}
    while line := stream.readline(_LONGEST_LINE).strip():
        name, _, value = line.lower().partition(b":")
        fields[name] = value.strip()
    if int(status) < 200:
        return _response(stream)
    if fields.get(b"transfer-encoding") == b"chunked":
        chunks = []
        while size := int(stream.readline(_LONGEST_LINE).partition(b";")[0], 16):
            chunks.append(_exactly(stream, size + len(b"\r\n"))[:size])
        return int(status), b"".join(chunks)
    length = fields.get(b"content-length")
    return int(status), stream.read() if length is None else _exactly(stream, int(length))


def _exactly(stream: BinaryIO, size: int) -> bytes:
    if len(data := stream.read(size)) < size:
        raise ValueError(f"{len(data)} of {size} bytes came")
    return data
