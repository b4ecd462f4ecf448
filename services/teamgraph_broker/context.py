"""The dependencies of the broker's handlers."""

import asyncio
from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta

from teamgraph_broker.log.project_log import ProjectLog
from teamgraph_broker.log.snapshots import Snapshots
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.presence.heartbeats import HeartbeatStore
from teamgraph_broker.presence.roster import ROSTER, TeamState, find_member
from teamgraph_broker.settings import BrokerSettings
from teamgraph_contracts.models import suggest
from teamgraph_core.errors import NotFound
from teamgraph_runtime.context import Runtime


class Broker:
    def __init__(self, runtime: Runtime, settings: BrokerSettings) -> None:
        self.runtime = runtime
        self.settings = settings
        self.directory = runtime.directory
        self.heartbeats = HeartbeatStore(runtime.bus.streams, settings.stale_s)
        self.logs: dict[str, ProjectLog] = {}
        self.snapshots = Snapshots(runtime.bus.streams)

    def log(self, project: str) -> ProjectLog:
        if project not in self.logs:
            self.logs[project] = ProjectLog(self.runtime, self.snapshots, project)
        return self.logs[project]

    async def poll_logs(self, interval_s: float) -> AsyncIterator[ProjectLog]:
        """Yield each loaded log, and again after every interval, until the service drains."""
        while not self.runtime.draining.is_set():
            for log in list(self.logs.values()):
                yield log
            await self.runtime.pause(interval_s)

    async def team_state(self, project: str) -> TeamState:
        agents = await self.log(project).read(Transaction.keys, ROSTER)
        policy, latest = await asyncio.gather(self.directory.policy(project), self.heartbeats.latest(project, agents))
        now = datetime.now(UTC)
        cutoff = now - timedelta(seconds=self.settings.lease_s)
        expired = frozenset(name for name in agents if name not in latest or latest[name].at < cutoff)
        online = frozenset(name for name in latest if latest[name].is_online(now, self.settings.stale_s))
        return TeamState(policy, online=online - expired, expired=expired, cutoff=cutoff)

    async def people(self) -> list[str]:
        """Return every person's address, such as `@alice`."""
        return [person.address for person in (await self.directory.people.items()).values()]

    async def require_teammate(self, project: str, address: str | None) -> None:
        """Raise NotFound if an address is given that is neither an agent's nor a person's."""
        if address and not address.startswith("@"):
            await self.log(project).read(find_member, address)
        elif address and address not in (people := await self.people()):
            raise NotFound(
                f"There is no person {address!r}.{suggest(address, people)} People: {', '.join(people)}. "
                "An agent's name takes no @."
            )
