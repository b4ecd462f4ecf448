"""The state of every project's cycles."""

import asyncio
from collections.abc import Callable
from datetime import UTC, datetime

from teamgraph_maintenance.cycle.history import CycleHistory
from teamgraph_maintenance.cycle.settings import CycleSettings
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.context import Runtime


class Cycles:
    def __init__(self, runtime: Runtime, settings: CycleSettings) -> None:
        self.runtime = runtime
        self.settings = settings
        self.histories = Bucket(runtime.bus.streams, "TG_MAINTENANCE", CycleHistory)
        """Keyed by project id."""
        self.queued = asyncio.Event()
        """Set when someone has requested a cycle."""
        self.problem_projects: list[str] = []
        """The names of the projects whose last cycle had problems, as this replica last saw them."""

    async def change(self, project: str, decide: Callable[[CycleHistory], CycleHistory]) -> CycleHistory:
        empty = CycleHistory(opened=datetime.now(UTC))
        return await self.histories.change(project, lambda history: decide(history or empty))
