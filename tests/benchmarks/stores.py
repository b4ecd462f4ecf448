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
        # As much memory as the compose file gives it.
        with Neo4jProcess(folder / "neo4j", GRAPH_HEAP="1g", GRAPH_PAGE_CACHE="1g") as server:
            yield server.env
