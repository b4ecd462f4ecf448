"""The unit tier: rules as plain functions, with no server, so that `make test-unit` needs only Python and git."""

import socket

import pytest


@pytest.fixture(autouse=True)
def no_server(request, monkeypatch):
    """Fail a test that asks for a deployment or opens a connection, since it belongs in another tier."""
    servers = {"deployment", "neo4j_server"} & set(request.fixturenames)
    assert not servers, f"A unit test may not use {servers}"
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("A unit test may not open a connection"))
