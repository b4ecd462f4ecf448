"""The turn to run cycles, which one replica has at a time."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress

from teamgraph_contracts.models import Model
from teamgraph_core.errors import Unavailable
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.tasks import cancel

LEASE_S = 9.0
_KEY = "cycle"


class Turn(Model):
    holder: str = ""
    until: float = 0
    """Unix seconds."""


class Lease:
    def __init__(self, runtime: Runtime) -> None:
        self._turns = Bucket(runtime.bus.streams, "TG_MAINTENANCE_LEASE", Turn)
        self._name = runtime.health.instance

    async def run(self, work: Callable[[], Coroutine[None, None, None]]) -> bool:
        """Do the work unless another replica has the turn, and stop it if the turn is lost. True if it was done."""
        if not await self._take():
            return False
        task = asyncio.create_task(work())
        try:
            while not (await asyncio.wait([task], timeout=LEASE_S / 3))[0]:
                if not await self._take():
                    return False
            await task
            return True
        finally:
            await cancel(task)
            with suppress(Unavailable):
                await self._turns.change(_KEY, lambda turn: turn if turn and turn.holder != self._name else Turn())

    async def _take(self) -> bool:
        def decide(turn: Turn | None) -> Turn:
            taken = turn and turn.holder != self._name and turn.until > time.time()
            return turn if turn and taken else Turn(holder=self._name, until=time.time() + LEASE_S)

        return (await self._turns.change(_KEY, decide)).holder == self._name
