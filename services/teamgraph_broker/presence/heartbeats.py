"""Each agent's latest heartbeat. They are frequent and worthless once old, so they stay out of the project's log."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime

from teamgraph_contracts.models import Model
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.streams import Streams


class Heartbeat(Model):
    at: datetime
    left: bool = False

    def is_online(self, now: datetime, stale_s: float) -> bool:
        return not self.left and (now - self.at).total_seconds() < stale_s


class HeartbeatStore:
    def __init__(self, streams: Streams, stale_s: float) -> None:
        self._bucket = Bucket(streams, "TG_PRESENCE", Heartbeat)
        self._stale_s = stale_s

    async def record(self, project: str, agent: str, *, at: datetime | None = None, left: bool = False) -> None:
        """Store a heartbeat, unless a later one arrived first."""
        new = Heartbeat(at=at or datetime.now(UTC), left=left)
        await self._bucket.change(f"{project}/{agent}", lambda known: known if known and known.at > new.at else new)

    async def renew(self, project: str, agent: str) -> None:
        """Keep an agent online, unless it has logged off: a wait can outlive the client that began it."""
        if await self.is_online(project, agent):
            await self.record(project, agent)

    async def latest(self, project: str, agents: Sequence[str]) -> dict[str, Heartbeat]:
        """Return the heartbeats by agent, leaving out agents that never sent one."""
        found = await asyncio.gather(*(self._bucket.get(f"{project}/{agent}") for agent in agents))
        return {agent: heartbeat for agent, heartbeat in zip(agents, found, strict=True) if heartbeat}

    async def is_online(self, project: str, agent: str) -> bool:
        heartbeat = await self._bucket.get(f"{project}/{agent}")
        return heartbeat is not None and heartbeat.is_online(datetime.now(UTC), self._stale_s)
