"""The context that each task of a cycle is given."""

import asyncio
import time
from dataclasses import dataclass

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operation import Operation, ReplyT, RequestT
from teamgraph_contracts.operations.projects import Project
from teamgraph_maintenance.cycle.cycles import Cycles
from teamgraph_maintenance.cycle.settings import CycleSettings

_MAX_PAUSE_S = 1.0
_SCHEDULED_PAUSE_RATIO = 9
"""A scheduled cycle takes a tenth of a service's time."""


@dataclass(frozen=True)
class TaskContext:
    cycles: Cycles
    project: Project
    is_requested: bool

    @property
    def settings(self) -> CycleSettings:
        return self.cycles.settings

    async def call(self, operation: Operation[RequestT, ReplyT], request: RequestT, *, checkout: str = "") -> ReplyT:
        """Call an operation, then pause so that searches are served. The pause is longer if nobody awaits a cycle."""
        ratio = 1 if self.is_requested or self.cycles.queued.is_set() else _SCHEDULED_PAUSE_RATIO
        caller, started = maintenance_caller(self.project.id).replace(checkout=checkout), time.monotonic()
        reply = await self.cycles.runtime.bus.call(operation, request, caller)
        await asyncio.sleep(min(ratio * (time.monotonic() - started), _MAX_PAUSE_S))
        return reply


def maintenance_caller(project: str) -> Caller:
    return Caller.service("maintenance", project)
