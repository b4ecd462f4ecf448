"""One partition's index, kept in step with the store's change feed and saved as a snapshot."""

import asyncio
import math
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from teamgraph_memory.index import snapshot
from teamgraph_memory.index.contents import IndexContents, Update
from teamgraph_memory.index.documents import EmbeddingModels, is_searchable
from teamgraph_memory.persistence.feed import FeedFollower, NodeChanges
from teamgraph_memory.store.port import Commit, Cursor, GraphStore, Node

# A checkpoint rewrites the snapshot, so a bigger index waits for more changes. A restart replays what came after.
_CHECKPOINT_CHANGES = 2000
_CHECKPOINT_SHARE = 0.1
_CHECKPOINT_INTERVAL_S = 60.0


class PartitionIndex(FeedFollower):
    def __init__(self, store: GraphStore, partition: str, folder: Path, models: EmbeddingModels) -> None:
        super().__init__(store, partition)
        self.contents: IndexContents | None = None
        """The index as it was last read. None until it is loaded."""
        self._folder = folder
        self._models = models
        self._unsaved = 0
        self._saved_at = -math.inf
        self._must_purge = False
        """Whether the snapshot may hold text that a person or an agent has since deleted."""
        self._snapshot_lock = asyncio.Lock()

    @property
    def checkpoint_due(self) -> bool:
        rows = len(self.contents.rows) if self.contents else 0
        grew = self._unsaved > max(_CHECKPOINT_CHANGES, rows * _CHECKPOINT_SHARE)
        return self._must_purge or (grew and time.monotonic() - self._saved_at > _CHECKPOINT_INTERVAL_S)

    async def current(self, *, rebuild: bool = False) -> IndexContents:
        """Return the index with every commit that was acknowledged before this call. Raises Unavailable."""
        if self.contents is None or rebuild:
            async with self.feed_lock:
                if rebuild:
                    await self.reset()
                elif self.contents is None:
                    await self._open()
        await self.catch_up()
        assert self.contents
        return self.contents

    async def apply(self, changes: NodeChanges) -> None:
        nodes = [node for node in changes.values() if node]
        searchable = [node.id for node in nodes if is_searchable(node)]
        update = Update(
            nodes=nodes,
            deleted=[node_id for node_id, node in changes.items() if node is None],
            edges=await self.store.edges([node.id for node in nodes]) if nodes else [],
            vectors=await self.store.vectors(searchable) if searchable and any(self._models) else {},
        )
        assert self.contents
        self._must_purge |= self.contents.apply(update)
        self._unsaved += len(changes)

    async def reset(self) -> None:
        async with self._snapshot_lock:
            self.contents, self.cursor, self._unsaved = IndexContents(self._models, {}), None, 0
            await asyncio.to_thread(shutil.rmtree, self._folder, ignore_errors=True)

    async def apply_own_commit(self, commit: Commit, revision: int) -> None:
        """Apply a commit of this replica without reading it back, if it is the next one and only adds.

        If the store was replaced meanwhile, the cursor keeps its old epoch, and so expires.
        """
        async with self.feed_lock:
            contents, cursor = self.contents, self.cursor
            if not contents or not cursor or cursor.began or cursor.revision == 0:
                return
            if cursor.revision + 1 != revision or not _only_adds(commit, contents):
                return
            for update in _updates(commit, revision):
                contents.apply(update)
                await asyncio.sleep(0)
            contents.put_vectors(commit.vectors)
            self.cursor = Cursor(cursor.epoch, revision)
            self._unsaved += len(commit.nodes) + len(commit.vectors)

    async def checkpoint(self) -> None:
        """Write the snapshot. Searches and updates go on meanwhile. Raises OSError."""
        async with self._snapshot_lock:
            if not (self.contents and self.cursor and self._unsaved):
                return
            taken = snapshot.Snapshot(self.cursor, self.contents.to_arrays())
            self._unsaved, self._must_purge, self._saved_at = 0, False, time.monotonic()
            try:
                await asyncio.to_thread(snapshot.save, self._folder, self._models, taken)
            except OSError:
                # A stale snapshot may hold what has been forgotten since.
                shutil.rmtree(self._folder, ignore_errors=True)
                raise

    async def _open(self) -> None:
        if saved := await asyncio.to_thread(snapshot.load, self._folder, self._models):
            self.contents, self.cursor = await asyncio.to_thread(IndexContents, self._models, saved.parts), saved.cursor
        else:
            await self.reset()


def _only_adds(commit: Commit, contents: IndexContents) -> bool:
    """Return whether a commit has nothing but new nodes, edges among those, and vectors."""
    new = {node.id for node in commit.nodes}
    if commit.delete_nodes or commit.delete_edges or any(map(contents.holds, new)):
        return False
    return all(edge.source in new and edge.target in new for edge in commit.edges)


def _updates(commit: Commit, revision: int) -> Iterator[Update]:
    """Yield a commit's nodes and their edges in batches, as the store would return them."""
    nodes = list({node.id: node for node in commit.nodes}.values())
    edges = {(edge.source, edge.type, edge.target): edge for edge in commit.edges}.values()
    for start in range(0, len(nodes), PartitionIndex.batch_size):
        batch = {}
        for node in nodes[start : start + PartitionIndex.batch_size]:
            props = {name: value for name, value in node.props.items() if value is not None}
            batch[node.id] = Node(node.id, node.label, props, commit.partition, revision)
        yield Update(list(batch.values()), [], [edge for edge in edges if edge.source in batch], {})
