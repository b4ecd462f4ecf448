"""One partition's index, kept in step with the store's change feed."""

import asyncio
import math
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from teamgraph_memory.index import snapshot
from teamgraph_memory.index.contents import Contents, Update
from teamgraph_memory.index.documents import Models, is_searchable
from teamgraph_memory.persistence.feed import FeedFollower, NodeChanges
from teamgraph_memory.store.port import Commit, Cursor, GraphStore, Node

# A checkpoint rewrites the snapshot, so a bigger index waits for more changes. A restart replays what came after.
_UNSAVED_CHANGES = 2000
_UNSAVED_SHARE = 0.1
_BETWEEN_CHECKPOINTS_S = 60.0


class PartitionIndex(FeedFollower):
    def __init__(self, name: str, store: GraphStore, folder: Path, models: Models) -> None:
        super().__init__(store, name)
        self._folder = folder
        self._models = models
        self._contents: Contents | None = None
        self._unsaved = 0
        self._saved_at = -math.inf
        self._forgot = False
        self._saving = asyncio.Lock()

    @property
    def contents(self) -> Contents | None:
        """As last read, without catching up."""
        return self._contents

    @property
    def checkpoint_due(self) -> bool:
        rows = len(self._contents.rows) if self._contents else 0
        grew = self._unsaved > max(_UNSAVED_CHANGES, rows * _UNSAVED_SHARE)
        return self._forgot or (grew and time.monotonic() - self._saved_at > _BETWEEN_CHECKPOINTS_S)

    async def current(self, *, rebuild: bool = False) -> Contents:
        """Return the index with every commit that was acknowledged before this call. Raises Unavailable."""
        if self._contents is None or rebuild:
            async with self.feed_lock:
                if self._contents is None or rebuild:
                    await self._open(keep=not rebuild)
        await self.catch_up()
        assert self._contents
        return self._contents

    async def apply(self, changes: NodeChanges) -> None:
        nodes = [node for node in changes.values() if node]
        searchable = [node.id for node in nodes if is_searchable(node)]
        update = Update(
            nodes=nodes,
            gone=[node_id for node_id, node in changes.items() if node is None],
            edges=await self.store.edges([node.id for node in nodes]) if nodes else [],
            vectors=await self.store.vectors(searchable) if searchable and any(self._models) else {},
        )
        assert self._contents
        self._forgot |= self._contents.apply(update)
        self._unsaved += len(changes)

    async def reset(self) -> None:
        await self._open(keep=False)

    async def absorb(self, commit: Commit, revision: int) -> None:
        """Spare reading back a commit of this replica, if it is the next one and states its whole effect.

        Should the store have been replaced meanwhile, the cursor keeps its old epoch, and so expires.
        """
        async with self.feed_lock:
            contents, cursor = self._contents, self.cursor
            if not contents or not cursor or cursor.began or not 0 < cursor.revision == revision - 1:
                return
            if not _only_adds(commit, contents):
                return
            for update in _updates(commit, revision):
                contents.apply(update)
                await asyncio.sleep(0)
            contents.put_vectors(commit.vectors)
            self.cursor = Cursor(cursor.epoch, revision)
            self._unsaved += len(commit.nodes) + len(commit.vectors)

    async def checkpoint(self) -> None:
        """Write the snapshot. Searches and updates go on meanwhile. Raises OSError."""
        async with self._saving:
            if not (self._contents and self.cursor and self._unsaved):
                return
            taken = snapshot.Snapshot(self.cursor, self._contents.saved())
            self._unsaved, self._forgot, self._saved_at = 0, False, time.monotonic()
            try:
                await asyncio.to_thread(snapshot.save, self._folder, self._models, taken)
            except OSError:
                # A stale snapshot may hold what has been forgotten since.
                shutil.rmtree(self._folder, ignore_errors=True)
                raise

    async def _open(self, *, keep: bool) -> None:
        async with self._saving:
            self._contents = None
            self._contents, self.cursor = await asyncio.to_thread(self._load, keep)
            self._unsaved = 0

    def _load(self, keep: bool) -> tuple[Contents, Cursor | None]:
        if keep and (saved := snapshot.load(self._folder, self._models)):
            return Contents(self._models, saved.parts), saved.cursor
        shutil.rmtree(self._folder, ignore_errors=True)
        return Contents(self._models, {}), None


def _only_adds(commit: Commit, contents: Contents) -> bool:
    """Whether it brings nothing but new nodes, edges among those, and vectors."""
    new = {node.id for node in commit.nodes}
    if commit.delete_nodes or commit.delete_edges or any(map(contents.holds, new)):
        return False
    return all(edge.source in new and edge.target in new for edge in commit.edges)


def _updates(commit: Commit, revision: int) -> Iterator[Update]:
    """New nodes and their edges, as the store would return them."""
    nodes = list({node.id: node for node in commit.nodes}.values())
    edges = {(edge.source, edge.type, edge.target): edge for edge in commit.edges}.values()
    for start in range(0, len(nodes), FeedFollower.batch_size):
        page = {}
        for node in nodes[start : start + FeedFollower.batch_size]:
            props = {name: value for name, value in node.props.items() if value is not None}
            page[node.id] = Node(node.id, node.label, props, commit.partition, revision)
        yield Update(list(page.values()), [], [edge for edge in edges if edge.source in page], {})
