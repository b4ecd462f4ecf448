"""What the replicas share of the cycle."""

import asyncio
from collections.abc import Callable
from datetime import UTC, datetime

from teamgraph_maintenance.cycle.logbook import Logbook
from teamgraph_maintenance.cycle.settings import CycleSettings
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.context import Runtime


class Cycles:
    def __init__(self, runtime: Runtime, settings: CycleSettings) -> None:
        self.runtime = runtime
        self.settings = settings
        self.logbooks = Bucket(runtime.bus.streams, "TG_MAINTENANCE", Logbook)
        """By project id."""
        self.queued = asyncio.Event()
        self.troubled: list[str] = []
        """The names of the projects whose last cycle had problems, as this replica last saw them."""

    async def change(self, project: str, decide: Callable[[Logbook], Logbook]) -> Logbook:
        return await self.logbooks.change(project, lambda book: decide(book or Logbook(opened=datetime.now(UTC))))
