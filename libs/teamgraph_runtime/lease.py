"""A lease gives exclusive work to one replica at a time, and passes to another when its holder dies."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Generic, TypeVar

from teamgraph_contracts.models import Model
from teamgraph_core.errors import Unavailable
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.tasks import cancel

LEASE_S = 9.0


class LeaseRecord(Model):
    """A lease as it is stored. A subclass may add the state that the lease guards, with a default for each field."""

    holder: str = ""
    until: float = 0
    """In Unix seconds."""

    @property
    def is_held(self) -> bool:
        return self.until > time.time()


RecordT = TypeVar("RecordT", bound=LeaseRecord)


class Lease(Generic[RecordT]):
    def __init__(self, bucket: Bucket[RecordT], key: str, holder: str) -> None:
        self._bucket = bucket
        self._key = key
        self._holder = holder

    async def run(self, work: Callable[[], Coroutine[None, None, None]], *, survives_outage: bool = False) -> bool:
        """Run `work` under the lease, and return False if another replica holds the lease or takes it over.

        The work is cancelled when the lease is lost. If the bus is away at a renewal, the work is cancelled too and
        Unavailable is raised, unless it `survives_outage`.
        """
        if not await self._acquire():
            return False
        task = asyncio.create_task(work())
        try:
            while True:
                await asyncio.wait([task], timeout=LEASE_S / 3)
                if task.done():
                    await task
                    return True
                try:
                    if not await self._acquire():
                        return False
                except Unavailable:
                    if not survives_outage:
                        raise
        finally:
            await cancel(task)
            with suppress(Unavailable):
                await self._bucket.update(self._key, self._released)

    async def _acquire(self) -> bool:
        """Take or renew the lease, and return whether this holder has it."""
        return (await self._bucket.update(self._key, self._acquired)).holder == self._holder

    def _acquired(self, record: RecordT) -> RecordT:
        if record.is_held and record.holder != self._holder:
            return record
        return record.replace(holder=self._holder, until=time.time() + LEASE_S)

    def _released(self, record: RecordT) -> RecordT:
        return record.replace(holder="", until=0) if record.holder == self._holder else record
