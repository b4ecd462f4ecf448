import contextlib
import socket
import ssl
import threading

import pytest

from teamgraph_core.client import transport
from teamgraph_core.client.http import Client
from teamgraph_core.client.urls import split_url
from teamgraph_core.errors import Invalid
from teamgraph_hook import transport as hook_transport
from tests.deploy.test_single import make_certificate

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: Chunked\r\n\r\n"


@pytest.fixture(params=[transport.exchange, hook_transport.exchange], ids=["standard", "hook"])
def exchange(request):
    return request.param


@contextlib.contextmanager
def answering(answer, tls=None):
    """Yields the port of a server that gives one answer."""

    def serve():
        with (
            contextlib.suppress(OSError),
            listener.accept()[0] as plain,
            tls.wrap_socket(plain, server_side=True) if tls else plain as connection,
        ):
            connection.recv(65536)
            connection.sendall(answer)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = threading.Thread(target=serve)
        server.start()
        yield listener.getsockname()[1]
        server.join()


def get(exchange, answer, scheme="http", tls=None):
    with answering(answer, tls) as port:
        return exchange("GET", split_url(f"{scheme}://127.0.0.1:{port}/"), {}, b"", timeout_s=30)


@pytest.mark.parametrize(
    "answer",
    [
        OK + b"content-length: 5\r\n\r\nhello",
        OK + b"\r\nhello",
        CHUNKED + b"2;note\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n",
        b"HTTP/1.1 100 Continue\r\n\r\n" + OK + b"Content-Length: 5\r\n\r\nhello",
    ],
)
def test_each_way_to_frame_a_body_is_read(exchange, answer):
    assert get(exchange, answer) == (200, b"hello")


@pytest.mark.parametrize(
    "answer", [b"", b"SSH-2.0-server\r\n", OK + b"Content-Length: 9\r\n\r\nhello", CHUNKED + b"2\r\nhe\r\n"]
)
def test_an_answer_that_is_cut_short_or_is_not_http_is_an_error(exchange, answer):
    with pytest.raises(ConnectionError):
        get(exchange, answer)


def test_a_header_cannot_smuggle_in_another(exchange):
    with answering(OK + b"\r\n") as port:
        client = Client(f"http://localhost:{port}", transport=exchange)
        with pytest.raises(Invalid, match="cannot carry"):
            client.send("GET", "/", None, {"Idempotency-Key": "a\r\nAuthorization: b"}, timeout_s=30)
        assert client.send("GET", "/", None, {"Idempotency-Key": "a"}, timeout_s=30) == (200, b"")


def test_https_needs_a_trusted_certificate(exchange, tmp_path, monkeypatch):
    certificate = make_certificate(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, tmp_path / "key.pem")
    answer = OK + b"Content-Length: 5\r\n\r\nhello"
    with pytest.raises(ssl.SSLCertVerificationError):
        get(exchange, answer, "https", tls)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert get(exchange, answer, "https", tls) == (200, b"hello")
