"""Tells every replica of a commit, so that indexes and vectors follow at once instead of at the next search."""

from typing import Any, cast

from teamgraph_contracts.operations.search import COMMITTED, Committed
from teamgraph_memory.index.indexes import Indexes
from teamgraph_memory.store.port import Commit, GraphStore
from teamgraph_runtime.bus import Bus


class _AnnouncingStore:
    def __init__(self, store: GraphStore, bus: Bus, indexes: Indexes) -> None:
        self._store = store
        self._bus = bus
        self._indexes = indexes

    async def commit(self, commit: Commit) -> int:
        revision = await self._store.commit(commit)
        self._indexes.apply_own_commit(commit, revision)
        await self._bus.publish(COMMITTED, Committed(partition=commit.partition))
        return revision

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)


def announcing(store: GraphStore, bus: Bus, indexes: Indexes) -> GraphStore:
    return cast(GraphStore, _AnnouncingStore(store, bus, indexes))
