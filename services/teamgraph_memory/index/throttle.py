"""Slows bulk work down for searches, with which it shares one event loop."""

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
_ACTIVE_FOR_S = 10.0
"""How long after a search another is expected."""
_MAX_YIELD_S = 0.1
"""A step waits no longer than this, so that searches without a break cannot stop the work."""
_MAX_LOCK_WAIT_S = 1.0
"""A step that takes longer waits for something, such as its project's rebuild, and must not hold up other projects."""


class Throttle:
    def __init__(self, indexes: Indexes) -> None:
        self._indexes = indexes
        self._searches = 0
        self._last_search = -math.inf
        self._idle = asyncio.Event()
        self._idle.set()
        self._step_lock = asyncio.Lock()

    @contextmanager
    def searching(self) -> Iterator[None]:
        self._searches += 1
        self._last_search = time.monotonic()
        self._idle.clear()
        try:
            yield
        finally:
            self._searches -= 1
            if not self._searches:
                self._idle.set()

    def pages(self, items: Iterable[T], nodes: Callable[[T], int] = lambda _: 1) -> Iterator[list[T]]:
        """Yield the items in pages that are the size of one step. `nodes` gives the size of an item."""
        page: list[T] = []
        weight = 0
        for item in items:
            if page and weight + nodes(item) > (_SHORT_STEP_NODES if self._expects_searches else _LONG_STEP_NODES):
                yield page
                page, weight = [], 0
            page.append(item)
            weight += nodes(item)
        if page:
            yield page

    @asynccontextmanager
    async def step(self, writes_to: str = "") -> AsyncIterator[None]:
        """Run one step of bulk work, after any running search. Steps do not nest.

        A step that names a partition ends by indexing it, so that no search finds a backlog to read.
        """
        async with AsyncExitStack() as stack:
            if self._expects_searches:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_MAX_LOCK_WAIT_S):
                        await stack.enter_async_context(self._step_lock)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_MAX_YIELD_S):
                        await self._idle.wait()
            yield
            if writes_to:
                await self._indexes.current(writes_to)

    @property
    def _expects_searches(self) -> bool:
        return time.monotonic() - self._last_search < _ACTIVE_FOR_S
