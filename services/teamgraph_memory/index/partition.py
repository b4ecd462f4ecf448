"""One partition's index, kept in step with the store's change feed."""

import asyncio
import math
import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from teamgraph_memory.index import snapshot
from teamgraph_memory.index.contents import Contents, Update
from teamgraph_memory.index.documents import Models, is_searchable
from teamgraph_memory.store.port import Commit, Cursor, CursorExpired, GraphStore, Node

# A step blocks the event loop, and this many nodes take some tens of milliseconds.
_NODES_A_STEP = 250
# A checkpoint rewrites the snapshot, so a bigger index waits for more changes. A restart replays what came after.
_UNSAVED_CHANGES = 2000
_UNSAVED_SHARE = 0.1
_BETWEEN_CHECKPOINTS_S = 60.0


class PartitionIndex:
    def __init__(self, name: str, store: GraphStore, folder: Path, models: Models) -> None:
        self.name = name
        self._store = store
        self._folder = folder
        self._models = models
        self._contents: Contents | None = None
        self._cursor: Cursor | None = None
        self._unsaved = 0
        self._saved_at = -math.inf
        self._forgot = False
        self._reading = asyncio.Lock()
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

    async def catch_up(self, *, rebuild: bool = False) -> Contents:
        """The index with every commit that was acknowledged before this call. Raises Unavailable."""
        async with self._reading:
            contents = self._contents
            if contents is None or rebuild:
                contents = await self._open(keep=not rebuild)
            while True:
                try:
                    changes = await self._store.changes(self.name, self._cursor)
                except CursorExpired:
                    contents = await self._open(keep=False)
                    continue
                ids = list(dict.fromkeys([*changes.deleted, *changes.changed]))
                for start in range(0, len(ids), _NODES_A_STEP):
                    update = await self._read(ids[start : start + _NODES_A_STEP])
                    self._forgot |= contents.apply(update)
                self._cursor = changes.cursor
                self._unsaved += len(ids)
                if not changes.more:
                    return contents

    async def absorb(self, commit: Commit, revision: int) -> None:
        """Spare reading back a commit of this replica, if it is the next one and states its whole effect.

        Should the store have been replaced meanwhile, the cursor keeps its old epoch, and so expires.
        """
        async with self._reading:
            contents, cursor = self._contents, self._cursor
            if not contents or not cursor or cursor.began or not 0 < cursor.revision == revision - 1:
                return
            if not _only_adds(commit, contents):
                return
            for update in _updates(commit, revision):
                contents.apply(update)
                await asyncio.sleep(0)
            contents.put_vectors(commit.vectors)
            self._cursor = Cursor(cursor.epoch, revision)
            self._unsaved += len(commit.nodes) + len(commit.vectors)

    async def checkpoint(self) -> None:
        """Write the snapshot. Searches and updates go on meanwhile. Raises OSError."""
        async with self._saving:
            if not (self._contents and self._cursor and self._unsaved):
                return
            taken = snapshot.Snapshot(self._cursor, self._contents.saved())
            self._unsaved, self._forgot, self._saved_at = 0, False, time.monotonic()
            try:
                await asyncio.to_thread(snapshot.save, self._folder, self._models, taken)
            except OSError:
                # A stale snapshot may hold what has been forgotten since.
                shutil.rmtree(self._folder, ignore_errors=True)
                raise

    async def _read(self, ids: Sequence[str]) -> Update:
        found = await self._store.get(ids)
        nodes = {node.id: node for node in found.values() if node.partition == self.name}
        searchable = [node.id for node in nodes.values() if is_searchable(node)]
        return Update(
            nodes=list(nodes.values()),
            gone=[node_id for node_id in ids if node_id not in nodes],
            edges=await self._store.edges(list(nodes)) if nodes else [],
            vectors=await self._store.vectors(searchable) if searchable and any(self._models) else {},
        )

    async def _open(self, *, keep: bool) -> Contents:
        async with self._saving:
            self._contents = None
            self._contents, self._cursor = await asyncio.to_thread(self._load, keep)
            self._unsaved = 0
            return self._contents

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
    for start in range(0, len(nodes), _NODES_A_STEP):
        page = {}
        for node in nodes[start : start + _NODES_A_STEP]:
            props = {name: value for name, value in node.props.items() if value is not None}
            page[node.id] = Node(node.id, node.label, props, commit.partition, revision)
        yield Update(list(page.values()), [], [edge for edge in edges if edge.source in page], {})
