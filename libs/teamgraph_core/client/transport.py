"""One HTTP exchange on a connection of its own.

`http.client` imports the email and TLS modules, which would cost more than all the rest of a hook. Even `socket` would
add a quarter, so plain HTTP uses the C module beneath it.
"""

import _socket
import contextlib
import io
from collections.abc import Mapping
from typing import Any

from teamgraph_core.client.urls import Address, address_of

_LONGEST_LINE = 65_536


def exchange(method: str, url: str, headers: Mapping[str, str], body: bytes, timeout_s: float) -> tuple[int, bytes]:
    """Returns status and body. Raises OSError, which for a silent server is a TimeoutError."""
    address = address_of(url)
    fields = {"Host": address.authority, "Connection": "close", "Content-Length": str(len(body)), **headers}
    lines = [f"{method} {address.target} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items())]
    if not all(line.isascii() and line.isprintable() for line in lines):
        raise OSError("a header holds characters that HTTP cannot carry")
    with contextlib.closing(_connect(address, timeout_s)) as connection:
        # A server that refuses a large body answers and hangs up before it has all been sent.
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            connection.sendall("\r\n".join([*lines, "", ""]).encode() + body)
        try:
            return _response(io.BufferedReader(_Incoming(connection)))
        except ValueError as error:
            raise ConnectionError("the answer broke off, or is not HTTP") from error


class _Incoming(io.RawIOBase):
    def __init__(self, connection: _socket.socket) -> None:
        self._connection = connection

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._connection.recv_into(buffer)


def _connect(address: Address, timeout_s: float) -> _socket.socket:
    if address.scheme == "https":
        import socket
        import ssl

        plain = socket.create_connection((address.host, address.port), timeout_s)
        return ssl.create_default_context().wrap_socket(plain, server_hostname=address.host)
    failure = OSError(f"{address.host} has no address")
    # A host that is given as text would load the IDNA codec.
    places = _socket.getaddrinfo(address.host.encode(), address.port, type=_socket.SOCK_STREAM)
    if address.host == "localhost":
        # The gateway takes this name for 127.0.0.1, and another program may hold the same port of ::1.
        places.sort(key=lambda place: place[0] != _socket.AF_INET)
    for *kind, _, place in places:
        try:
            return _open(kind, place, timeout_s)
        except OSError as error:
            failure = error
    raise failure


def _open(kind: list[Any], place: Any, timeout_s: float) -> _socket.socket:
    connection = _socket.socket(*kind)
    try:
        connection.settimeout(timeout_s)
        connection.connect(place)
    except OSError:
        connection.close()
        raise
    return connection


def _response(stream: io.BufferedIOBase) -> tuple[int, bytes]:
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


def _exactly(stream: io.BufferedIOBase, size: int) -> bytes:
    if len(data := stream.read(size)) < size:
        raise ValueError(f"{len(data)} of {size} bytes came")
    return data
