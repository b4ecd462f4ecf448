"""While a restore replaces the data, every service is in maintenance mode: jobs stop and operations are refused."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from datetime import datetime
from typing import Any

from nats.aio.msg import Msg

from teamgraph_contracts.models import Empty, Model
from teamgraph_contracts.operation import Event
from teamgraph_contracts.operations.status import Report
from teamgraph_core.errors import Unavailable
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.bus import Bus
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.dispatcher import Dispatcher
from teamgraph_runtime.retries import retry
from teamgraph_runtime.tasks import cancel

RESTORE_KEY = "current"
RESTORING_FIGURE = "restoring"
RESTORE_CHANGED = Event("restore_changed", Empty)

# A replica that is cut off from the bus misses the event, so it also polls.
_POLL_S = 10.0


class Restore(Model):
    """A restore in progress. It stays on the bus until it has finished, so half-restored data is never served."""

    id: str
    person: str
    began: datetime
    projects_revision: int
    """Projects registered up to this revision are removed only at the end, so their agents wait and do not give up."""

    @property
    def notice(self) -> str:
        return (
            f"{self.person} began restoring a backup at {self.began:%Y-%m-%d %H:%M} UTC. "
            "Wait for it, or if it was interrupted, have an owner run `teamgraph restore` again."
        )


def restores(bus: Bus) -> Bucket[Restore]:
    return Bucket(bus.streams, "TG_RESTORE", Restore)


class MaintenanceMode:
    """Runs a service's background jobs, and lets its dispatcher serve, whenever no restore is under way."""

    def __init__(
        self, runtime: Runtime, dispatcher: Dispatcher[Any], jobs: Sequence[Callable[[], Coroutine[Any, Any, None]]]
    ) -> None:
        self._runtime = runtime
        self._dispatcher = dispatcher
        self._jobs = jobs
        self._running: list[asyncio.Task[None]] = []
        self._restore: Restore | None = None
        self._changed = asyncio.Event()

    @contextlib.asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        """Follow restores for the length of the block, which starts once it is known whether one is under way."""
        await self._runtime.bus.connection.subscribe(RESTORE_CHANGED.subject, cb=self._on_restore_changed)
        await retry(self._refresh, on=Unavailable, pause_s=1)
        watcher = asyncio.create_task(self._watch())
        try:
            yield
        finally:
            await cancel(watcher, *self._running)

    async def report(self) -> Report:
        # A problem would stop a load balancer from sending the restore's own requests, so this is a notice.
        # Only the gateway gives it, so that `status` lists it once.
        notices = [self._restore.notice] if self._restore and self._runtime.health.service == "gateway" else []
        return Report(notices=notices, figures={RESTORING_FIGURE: 1 if self._restore else 0})

    async def _on_restore_changed(self, message: Msg) -> None:
        self._changed.set()

    async def _watch(self) -> None:
        while not self._runtime.draining.is_set():
            await self._runtime.pause(_POLL_S, self._changed)
            self._changed.clear()
            if not self._runtime.draining.is_set():
                with contextlib.suppress(Unavailable):
                    await self._refresh()

    async def _refresh(self) -> None:
        restore = await restores(self._runtime.bus).get(RESTORE_KEY)
        self._dispatcher.refuse(restore.notice if restore else "")
        if restore:
            await cancel(*self._running)
            self._running = []
        elif not self._running:
            self._running = [asyncio.create_task(job()) for job in self._jobs]
        self._restore = restore
