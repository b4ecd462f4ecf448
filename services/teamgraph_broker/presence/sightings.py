"""Signs of life. They are frequent and worthless once old, so they stay out of the project's log."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime

from teamgraph_contracts.models import Model
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.streams import Streams


class Sighting(Model):
    at: datetime
    left: bool = False


def is_online(sighting: Sighting | None, now: datetime, stale_s: float) -> bool:
    return sighting is not None and not sighting.left and (now - sighting.at).total_seconds() < stale_s


class Sightings:
    def __init__(self, streams: Streams, stale_s: float) -> None:
        self._bucket = Bucket(streams, "TG_PRESENCE", Sighting)
        self._stale_s = stale_s

    async def record(self, project: str, agent: str, *, at: datetime | None = None, left: bool = False) -> None:
        """The latest sighting wins, whatever order they arrive in."""
        new = Sighting(at=at or datetime.now(UTC), left=left)
        await self._bucket.change(f"{project}/{agent}", lambda known: known if known and known.at > new.at else new)

    async def renew(self, project: str, agent: str) -> None:
        """Keep an agent online, unless it has logged off: a wait can outlive the client that began it."""
        if agent in await self.online(project, [agent]):
            await self.record(project, agent)

    async def of(self, project: str, agents: Sequence[str]) -> dict[str, Sighting | None]:
        found = await asyncio.gather(*(self._bucket.get(f"{project}/{agent}") for agent in agents))
        return dict(zip(agents, found, strict=True))

    async def online(self, project: str, agents: Sequence[str]) -> set[str]:
        return {agent for agent, sighting in (await self.of(project, agents)).items() if self.is_recent(sighting)}

    def is_recent(self, sighting: Sighting | None) -> bool:
        return is_online(sighting, datetime.now(UTC), self._stale_s)
