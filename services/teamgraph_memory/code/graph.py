"""Each project's outlines, held in memory and kept current from the store's change feed."""

import asyncio

from teamgraph_contracts.caller import Caller
from teamgraph_memory.code.outlines import FILE_PREFIX, OUTLINE, OUTLINE_PREFIX, TRACKED, Outline, Place
from teamgraph_memory.code.view import CodeView, Layer
from teamgraph_memory.persistence.feed import FeedFollower, NodeChanges
from teamgraph_memory.store.port import GraphStore


class ProjectCode(FeedFollower):
    page_size, batch_size = 10_000, 100

    def __init__(self, store: GraphStore, project: str) -> None:
        super().__init__(store, project)
        self.project = project
        self.layers: dict[str, Layer] = {}
        """By checkout."""
        # These locks keep one replica from racing itself. Preconditions settle all other races.
        self.writing = asyncio.Lock()
        self.linking = asyncio.Lock()
        self.last_write: float | None = None
        """When this replica last stored files that may not be linked yet, on the monotonic clock."""
        self._places: dict[str, Place] = {}

    def layer(self, checkout: str) -> Layer:
        return self.layers.get(checkout) or Layer()

    def view(self, checkout: str) -> CodeView:
        overlay = self.layer(checkout) if checkout else Layer()
        return CodeView(self.project, self.layer(TRACKED), overlay, self._places)

    async def agrees_with_store(self) -> bool:
        """Return whether the store has as many outlines. While files are being written it is assumed to."""
        before, stored = self.cursor, await self.store.count(self.project, OUTLINE)
        await self.catch_up()
        return self.cursor != before or stored == len(self._places)

    def follows(self, node_id: str) -> bool:
        return node_id.startswith(OUTLINE_PREFIX)

    async def apply(self, changes: NodeChanges) -> None:
        for id, node in changes.items():
            file_id = id.replace(OUTLINE_PREFIX, FILE_PREFIX)
            if node:
                outline = Outline.from_node(node)
                self._places[file_id] = outline.place
                self.layers.setdefault(outline.place.checkout, Layer()).put(outline)
            elif place := self._places.pop(file_id, None):
                self.layers[place.checkout].remove(place.path)
                if not self.layers[place.checkout].files:
                    del self.layers[place.checkout]

    async def reset(self) -> None:
        self.layers, self._places = {}, {}


class CodeGraph:
    def __init__(self, store: GraphStore) -> None:
        self._store = store
        self.projects: dict[str, ProjectCode] = {}

    async def of(self, project: str) -> ProjectCode:
        """Return a project's code, with every commit so far."""
        if project not in self.projects:
            self.projects[project] = ProjectCode(self._store, project)
        await self.projects[project].catch_up()
        return self.projects[project]

    async def view(self, caller: Caller) -> CodeView:
        return (await self.of(caller.project)).view(caller.checkout)
