"""Keeps an in-memory view of one partition current from the store's change feed."""

import asyncio
from abc import ABC, abstractmethod

from teamgraph_memory.store.port import Cursor, CursorExpired, GraphStore, Node

NodeChanges = dict[str, Node | None]
"""The current state of changed nodes, by id. None stands for a deleted node."""


class FeedFollower(ABC):
    """The base of a cache over one partition. A subclass implements `apply` and `reset`."""

    page_size = 2000
    """How many changes to ask the feed for at a time."""
    batch_size = 250
    """How many nodes to fetch and apply at a time. It bounds how long `apply` blocks the event loop."""
    consistent = False
    """Whether to read on until the feed is empty.

    A fetched node may be newer than the page that named it, so only an empty page proves that all applied nodes are
    of one revision.
    """

    def __init__(self, store: GraphStore, partition: str) -> None:
        self.store = store
        self.partition = partition
        self.cursor: Cursor | None = None
        self.feed_lock = asyncio.Lock()
        """Held while the feed is read. Hold it to change `cursor` from elsewhere."""

    @abstractmethod
    async def apply(self, changes: NodeChanges) -> None:
        """Update the cache. After an error or a cancellation, the same changes may be applied again."""

    @abstractmethod
    async def reset(self) -> None:
        """Empty the cache, because the cursor expired. Every node is then applied again."""

    def follows(self, node_id: str) -> bool:
        """Return whether the cache needs this node. Others are never fetched."""
        return True

    async def catch_up(self) -> None:
        """Apply every commit that was acknowledged before this call. Raises Unavailable."""
        async with self.feed_lock:
            more = True
            while more:
                try:
                    more = await self._read_page()
                except CursorExpired:
                    await self.reset()
                    self.cursor = None

    async def _read_page(self) -> bool:
        """Apply the next page of the feed, and return whether to read another."""
        page = await self.store.changes(self.partition, self.cursor, limit=self.page_size)
        ids = list(filter(self.follows, dict.fromkeys([*page.deleted, *page.changed])))
        for start in range(0, len(ids), self.batch_size):
            batch = ids[start : start + self.batch_size]
            found = await self.store.get(batch)
            # An id that was deleted here may since have been taken in another partition.
            nodes = {node.id: node for node in found.values() if node.partition == self.partition}
            await self.apply({node_id: nodes.get(node_id) for node_id in batch})
        self.cursor = page.cursor
        if self.consistent and (page.changed or page.deleted):
            return True
        return page.more
