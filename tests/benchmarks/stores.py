"""The stores that a benchmark runs on."""

from contextlib import contextmanager

from tests.support.neo4j import Neo4jProcess

STORES = ("sqlite", "neo4j")


@contextmanager
def store_settings(store, folder):
    """The environment that selects a new, empty store."""
    if store == "sqlite":
        yield {}
    else:
        with Neo4jProcess(folder / "neo4j") as server:
            yield server.env
