"""Caches who each token stands for. A lookup takes three reads of the bus, a third of a short call's time."""

import time
from datetime import UTC, datetime

from nats.aio.msg import Msg

from teamgraph_contracts.caller import Caller
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.directory import Identity

# This bounds the harm of a missed invalidation, as when a cluster splits.
_TTL_S = 5.0
# A write is seen on the bus before it is stored, so a read just after it may still return the old value.
_WRITE_DELAY_S = 1.0


class TokenCache:
    """Any write to people, tokens or projects clears the cache, so a revocation holds at once."""

    def __init__(self, runtime: Runtime) -> None:
        self._directory = runtime.directory
        self._connection = runtime.bus.connection
        self._clear(_WRITE_DELAY_S)

    async def subscribe(self) -> None:
        for subject in self._directory.write_subjects():
            await self._connection.subscribe(subject, cb=self._on_write)

    async def caller(self, token: str, project_id: str) -> Caller:
        """Return who the token stands for. Raises as `Directory.authenticate` does."""
        if not self._connection.is_connected or self._connection.stats["reconnects"] != self._reconnects:
            self._clear(_WRITE_DELAY_S)
        elif time.monotonic() > self._usable_from + _TTL_S:
            self._clear(0)
        # Both are read before the lookup, so that if a write clears the cache meanwhile, the result is discarded.
        identities, may_store = self._identities, time.monotonic() >= self._usable_from
        identity = identities.get((token, project_id))
        if identity is None or (identity.expires and identity.expires < datetime.now(UTC)):
            identity = await self._directory.authenticate(token, project_id)
            if may_store:
                identities[token, project_id] = identity
        return identity.caller

    async def _on_write(self, _: Msg) -> None:
        self._clear(_WRITE_DELAY_S)

    def _clear(self, disabled_for_s: float) -> None:
        self._identities: dict[tuple[str, str], Identity] = {}
        self._usable_from = time.monotonic() + disabled_for_s
        self._reconnects: int = self._connection.stats["reconnects"]
