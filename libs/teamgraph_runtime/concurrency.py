"""Bounds on concurrent requests, shared fairly: a caller that floods waits behind itself alone."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import AsyncIterator

from teamgraph_core.errors import Busy


class ConcurrencyLimiter:
    def __init__(self, *, running: int, running_each: int, queued_each: int) -> None:
        self._slots = asyncio.Semaphore(running)
        self._running_each = running_each
        self._most_each = running_each + queued_each
        self._own_slots: dict[str, asyncio.Semaphore] = {}
        self._present: Counter[str] = Counter()

    @contextlib.asynccontextmanager
    async def admit(self, caller: str) -> AsyncIterator[None]:
        """Raises Busy when the caller's share, queue included, is full."""
        if self._present[caller] >= self._most_each:
            raise Busy(f"You have {self._most_each} calls under way, which is the limit. Let some finish first.")
        self._present[caller] += 1
        try:
            async with self._own_slots.setdefault(caller, asyncio.Semaphore(self._running_each)), self._slots:
                yield
        finally:
            self._present[caller] -= 1
            if not self._present[caller]:
                del self._present[caller], self._own_slots[caller]
