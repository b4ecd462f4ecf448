"""Bulk work shares one event loop with searches, and gives way to them."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from typing import TypeVar

from teamgraph_memory.index.indexes import Indexes

T = TypeVar("T")

# A node takes about half a millisecond to store and index. Long steps are cheaper, and short ones delay a search less.
_LONG_STEP_NODES, _SHORT_STEP_NODES = 1000, 30
_IN_USE_S = 10.0
"""How long after a search another is expected."""
_GIVE_WAY_S = 0.1
"""A step waits no longer than this, so that searches without a break cannot stop the work."""
_AWAIT_TURN_S = 1.0
"""A step that takes longer waits for something, such as its project's rebuild, and must not hold up other projects."""


class Throttle:
    def __init__(self, indexes: Indexes) -> None:
        self._indexes = indexes
        self._searches = 0
        self._last_search = -math.inf
        self._no_search = asyncio.Event()
        self._no_search.set()
        self._one_step = asyncio.Lock()

    @contextmanager
    def searching(self) -> Iterator[None]:
        self._searches += 1
        self._last_search = time.monotonic()
        self._no_search.clear()
        try:
            yield
        finally:
            self._searches -= 1
            if not self._searches:
                self._no_search.set()

    def pages(self, items: Iterable[T], nodes: Callable[[T], int] = lambda _: 1) -> Iterator[list[T]]:
        """The items in order, as much at a time as one step should take now. `nodes` weighs an item."""
        page: list[T] = []
        weight = 0
        for item in items:
            if page and weight + nodes(item) > (_SHORT_STEP_NODES if self._in_use else _LONG_STEP_NODES):
                yield page
                page, weight = [], 0
            page.append(item)
            weight += nodes(item)
        if page:
            yield page

    @asynccontextmanager
    async def step(self, writes_to: str = "") -> AsyncIterator[None]:
        """Steps do not nest. One that names a partition ends by indexing it, so no search finds a backlog to read."""
        async with AsyncExitStack() as turn:
            if self._in_use:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_AWAIT_TURN_S):
                        await turn.enter_async_context(self._one_step)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_GIVE_WAY_S):
                        await self._no_search.wait()
            yield
            if writes_to:
                await self._indexes.current(writes_to)

    @property
    def _in_use(self) -> bool:
        return time.monotonic() - self._last_search < _IN_USE_S
