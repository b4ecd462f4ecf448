"""The settings and state that all cycles share, and the context that each task of one is given."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import Field

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operation import Operation, ReplyT, RequestT
from teamgraph_contracts.operations.projects import Project
from teamgraph_maintenance.cycle.history import CycleHistory
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.settings import Settings

_CENTURY_DAYS = 36_500
_MAX_PAUSE_S = 1.0
_SCHEDULED_PAUSE_RATIO = 9
"""A scheduled cycle takes a tenth of a service's time."""


class CycleSettings(Settings):
    maintenance_every_s: float = Field(3600, ge=0, le=_CENTURY_DAYS * 86_400)
    """The pause between a project's maintenance cycles. With 0 they run only on `teamgraph maintain`."""
    maintenance_pages: int = Field(25, ge=1)
    """How many pages of each sweep for damage a scheduled cycle reads. A page is 10 files, or 250 nodes or vectors."""
    keep_activity_days: float = Field(90, ge=0, le=_CENTURY_DAYS)
    """How long after a session's last action it is remembered what the session read, edited and ran."""
    keep_messages_days: float = Field(30, ge=0, le=_CENTURY_DAYS)
    """How long messages that were read and answered are kept, and finished tasks, debates and runs."""
    keep_overlays_days: float = Field(7, ge=0, le=_CENTURY_DAYS)
    """How long a checkout's differences from the tracked branch stay indexed after its last `teamgraph index`."""
    verification_wait_s: float = Field(3600, gt=0, le=86_400)
    """How long agents have to answer after a cycle, before the request is withdrawn."""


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


@dataclass(frozen=True)
class TaskContext:
    cycles: Cycles
    project: Project
    is_requested: bool

    async def call(self, operation: Operation[RequestT, ReplyT], request: RequestT, *, checkout: str = "") -> ReplyT:
        """Call an operation, then pause so that searches are served. The pause is longer if nobody awaits a cycle."""
        ratio = 1 if self.is_requested or self.cycles.queued.is_set() else _SCHEDULED_PAUSE_RATIO
        caller = Caller.service("maintenance", self.project.id).replace(checkout=checkout)
        started = time.monotonic()
        reply = await self.cycles.runtime.bus.call(operation, request, caller)
        await asyncio.sleep(min(ratio * (time.monotonic() - started), _MAX_PAUSE_S))
        return reply
