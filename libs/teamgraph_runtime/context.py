"""The shared objects that every service is started with."""

import asyncio
from dataclasses import dataclass

from teamgraph_runtime.bus import Bus
from teamgraph_runtime.directory import Directory
from teamgraph_runtime.health import Health


@dataclass(frozen=True)
class Runtime:
    bus: Bus
    directory: Directory
    health: Health
    draining: asyncio.Event
    """Set when the service is asked to stop. An operation that waits returns at once."""

    async def pause(self, seconds: float, wake: asyncio.Event | None = None) -> None:
        """Sleep until the time is up, `wake` is set or the service drains."""
        waits = [asyncio.ensure_future(event.wait()) for event in (self.draining, wake) if event]
        try:
            await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
