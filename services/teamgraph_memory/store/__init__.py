"""The graph store: one port, with an adapter for each database."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from teamgraph_core.errors import Unavailable
from teamgraph_core.local.home import home
from teamgraph_memory.store.binding import Binding
from teamgraph_memory.store.port import GraphStore
from teamgraph_memory.store.settings import Neo4jSettings, StoreSettings
from teamgraph_memory.store.sqlite.store import SqliteStore

log = logging.getLogger(__name__)


@asynccontextmanager
async def open_store(deployment: str) -> AsyncIterator[GraphStore]:
    """Open the configured store for the bus with this deployment id.

    Raises Conflict if the store belongs to another bus or a newer Teamgraph. A store that is unavailable still
    opens, and its methods raise Unavailable until it is back.
    """
    binding = Binding(deployment, rebind=StoreSettings.load().store_rebind == deployment)
    store = _adapter(binding)
    try:
        try:
            await store.prepare()
        except Unavailable as error:
            log.warning("Starting without the graph store: %s", error)
        yield store
    finally:
        await store.close()


def _adapter(binding: Binding) -> GraphStore:
    neo4j = Neo4jSettings.load()
    if not neo4j.uri:
        return SqliteStore(home() / "store" / "graph.sqlite3", binding)
    # The driver is slow to import, and a laptop never needs it.
    from teamgraph_memory.store.neo4j.store import Neo4jStore

    return Neo4jStore(neo4j, binding)
