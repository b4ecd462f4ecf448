from uuid import uuid4

import pytest

from teamgraph_memory.store import open_store


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def on_sqlite(tmp_path, monkeypatch):
    """Configure a store, and return the id of a bus that may open it."""
    monkeypatch.setenv("TEAMGRAPH_HOME", str(tmp_path))
    monkeypatch.delenv("NEO4J_URI", raising=False)
    return "our-bus"


@pytest.fixture
def on_neo4j(neo4j_server, monkeypatch):
    """Likewise. A deployment that shares the server keeps its binding."""
    for name, value in neo4j_server.env.items():
        monkeypatch.setenv(name, value)
    owner = neo4j_server.deployment()
    yield owner or "our-bus"
    neo4j_server.query("MATCH (s:_Store) SET s.deployment = $owner", owner=owner)


@pytest.fixture(params=["sqlite", "neo4j"])
def bus(request):
    return request.getfixturevalue(f"on_{request.param}")


@pytest.fixture
def tag():
    """Makes this test's partitions its own on a shared server."""
    return uuid4().hex[:8]


@pytest.fixture
async def store(bus, tag):
    """An open store. The test's partitions are `tag` and `tag-other`."""
    async with open_store(bus) as store:
        yield store
        await store.drop(tag)
        await store.drop(f"{tag}-other")
