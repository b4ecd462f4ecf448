"""Who recent tokens stood for. Looking one up takes three reads of the bus, a third of a short call's time."""

import time
from datetime import UTC, datetime
from typing import NamedTuple

from nats.aio.msg import Msg

from teamgraph_contracts.caller import Caller
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.directory import Identity

# This bounds the harm of a write that went unheard, as when a cluster splits.
_KEPT_S = 5.0
# A write is heard before it is stored, so a read just after may still see what it replaces.
_SETTLED_S = 1.0


class _Period(NamedTuple):
    began: float
    reconnects: int
    known: dict[tuple[str, str], Identity]


class Callers:
    """It hears every write to people, tokens and projects and then forgets all, so a revocation holds at once."""

    def __init__(self, runtime: Runtime) -> None:
        self._directory = runtime.directory
        self._connection = runtime.bus.connection
        self._start_period()

    async def listen(self) -> None:
        for subject in self._directory.write_subjects():
            await self._connection.subscribe(subject, cb=self._hear_write)

    async def of(self, token: str, project_id: str) -> Caller:
        """Raises as `Directory.authenticate` does."""
        heard_all = self._connection.is_connected and self._connection.stats["reconnects"] == self._period.reconnects
        if not heard_all or time.monotonic() > self._period.began + _KEPT_S:
            self._start_period(after_s=0 if heard_all else _SETTLED_S)
        period, is_settled = self._period, time.monotonic() >= self._period.began
        identity = period.known.get((token, project_id))
        if identity is None or (identity.expires and identity.expires < datetime.now(UTC)):
            identity = await self._directory.authenticate(token, project_id)
            if is_settled:
                period.known[token, project_id] = identity
        return identity.caller

    async def _hear_write(self, _: Msg) -> None:
        self._start_period()

    def _start_period(self, after_s: float = _SETTLED_S) -> None:
        self._period = _Period(time.monotonic() + after_s, self._connection.stats["reconnects"], {})
