"""Each project's outlines, held in memory and kept current from the store's change feed."""

import asyncio

from teamgraph_contracts.caller import Caller
from teamgraph_memory.code.outlines import OUTLINE, OUTLINE_PREFIX, TRACKED, Outline, Place
from teamgraph_memory.code.view import CodeView, Layer
from teamgraph_memory.store.port import Cursor, CursorExpired, GraphStore

_FEED_PAGE = 10_000
_OUTLINES_AT_ONCE = 100


class ProjectCode:
    def __init__(self, store: GraphStore, project: str) -> None:
        self.store = store
        self.project = project
        self.layers: dict[str, Layer] = {}
        """By checkout."""
        self.writing = asyncio.Lock()
        self.linking = asyncio.Lock()
        """These spare one replica from racing itself. Preconditions settle all other races."""
        self._places: dict[str, Place] = {}
        self._cursor: Cursor | None = None
        self._reading = asyncio.Lock()

    def layer(self, checkout: str) -> Layer:
        return self.layers.get(checkout) or Layer()

    def view(self, checkout: str) -> CodeView:
        return CodeView(self.project, self.layer(TRACKED), self.layer(checkout) if checkout else Layer())

    async def catch_up(self) -> None:
        async with self._reading:
            more = True
            while more:
                try:
                    more = await self._read_page()
                except CursorExpired:
                    self.layers, self._places, self._cursor = {}, {}, None

    async def agrees_with_store(self) -> bool:
        """Whether the store has as many outlines. While files are being written there is no telling, so it has."""
        before, stored = self._cursor, await self.store.count(self.project, OUTLINE)
        await self.catch_up()
        return self._cursor != before or stored == len(self._places)

    async def _read_page(self) -> bool:
        changes = await self.store.changes(self.project, self._cursor, limit=_FEED_PAGE)
        ids = [id for id in (*changes.deleted, *changes.changed) if id.startswith(OUTLINE_PREFIX)]
        for start in range(0, len(ids), _OUTLINES_AT_ONCE):
            page = ids[start : start + _OUTLINES_AT_ONCE]
            nodes = await self.store.get(page)
            for id in page:
                if id in nodes:
                    self._put(id, Outline.from_node(nodes[id]))
                else:
                    self._forget(id)
        self._cursor = changes.cursor
        return changes.more

    def _put(self, id: str, outline: Outline) -> None:
        self._places[id] = outline.place
        self.layers.setdefault(outline.place.checkout, Layer()).put(outline)

    def _forget(self, id: str) -> None:
        if place := self._places.pop(id, None):
            self.layers[place.checkout].remove(place.path)
            if not self.layers[place.checkout].files:
                del self.layers[place.checkout]


class CodeGraph:
    def __init__(self, store: GraphStore) -> None:
        self._store = store
        self._projects: dict[str, ProjectCode] = {}

    async def of(self, project: str) -> ProjectCode:
        """With every commit so far."""
        if project not in self._projects:
            self._projects[project] = ProjectCode(self._store, project)
        await self._projects[project].catch_up()
        return self._projects[project]

    async def view(self, caller: Caller) -> CodeView:
        return (await self.of(caller.project)).view(caller.checkout)
