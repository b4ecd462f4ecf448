"""Limits concurrent requests in total and for each caller, so that one caller's flood delays no other."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import AsyncIterator

from teamgraph_core.errors import Busy


class ConcurrencyLimiter:
    def __init__(self, *, running: int, running_per_caller: int, queued_per_caller: int) -> None:
        self._slots = asyncio.Semaphore(running)
        self._running_per_caller = running_per_caller
        self._max_per_caller = running_per_caller + queued_per_caller
        self._caller_slots: dict[str, asyncio.Semaphore] = {}
        self._in_flight: Counter[str] = Counter()

    @contextlib.asynccontextmanager
    async def slot(self, caller: str) -> AsyncIterator[None]:
        """Wait for a slot and hold it. Raises Busy when the caller's queue is full."""
        if self._in_flight[caller] >= self._max_per_caller:
            raise Busy(f"You have {self._max_per_caller} calls under way, which is the limit. Let some finish first.")
        self._in_flight[caller] += 1
        try:
            caller_slots = self._caller_slots.setdefault(caller, asyncio.Semaphore(self._running_per_caller))
            async with caller_slots, self._slots:
                yield
        finally:
            self._in_flight[caller] -= 1
            if not self._in_flight[caller]:
                del self._in_flight[caller], self._caller_slots[caller]
