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
_RESTS_UNASKED = 9
"""A scheduled cycle takes a tenth of a service's time."""


@dataclass(frozen=True)
class Work:
    runtime: Runtime
    settings: CycleSettings
    project: Project
    is_requested: bool
    awaited: asyncio.Event
    """Set when someone has asked for a cycle, which must wait for this one."""

    async def call(self, operation: Operation[RequestT, ReplyT], request: RequestT) -> ReplyT:
        async with self.gently():
            return await self.runtime.bus.call(operation, request, as_maintenance(self.project.id))

    @asynccontextmanager
    async def gently(self) -> AsyncIterator[None]:
        """Rest after the work, so that searches are served. Longer when nobody waits for the cycle."""
        started, rests = time.monotonic(), 1 if self.is_requested or self.awaited.is_set() else _RESTS_UNASKED
        yield
        await asyncio.sleep(min(rests * (time.monotonic() - started), _LONGEST_REST_S))


def as_maintenance(project: str) -> Caller:
    return Caller.service("maintenance", project)
