"""What a task of the cycle works with."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operation import Operation, ReplyT, RequestT
from teamgraph_contracts.operations.projects import Project
from teamgraph_maintenance.cycle.settings import CycleSettings
from teamgraph_runtime.context import Runtime

_LONGEST_REST_S = 1.0


@dataclass(frozen=True)
class Work:
    runtime: Runtime
    settings: CycleSettings
    project: Project
    is_requested: bool

    async def call(self, operation: Operation[RequestT, ReplyT], request: RequestT) -> ReplyT:
        async with gently():
            return await self.runtime.bus.call(operation, request, as_maintenance(self.project.id))


def as_maintenance(project: str) -> Caller:
    return Caller.service("maintenance", project)


@asynccontextmanager
async def gently() -> AsyncIterator[None]:
    """Rest for as long as the work took, which leaves at least half of a service's time to searches."""
    started = time.monotonic()
    yield
    await asyncio.sleep(min(time.monotonic() - started, _LONGEST_REST_S))
