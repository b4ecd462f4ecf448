"""What the broker's handlers work with."""

import asyncio
from datetime import UTC, datetime, timedelta

from teamgraph_broker.log.project_log import ProjectLog
from teamgraph_broker.log.snapshots import Snapshots
from teamgraph_broker.presence.crew import Crew
from teamgraph_broker.presence.roster import ROSTER, member
from teamgraph_broker.presence.sightings import Sightings
from teamgraph_broker.settings import BrokerSettings
from teamgraph_contracts.models import suggest
from teamgraph_core.errors import NotFound
from teamgraph_runtime.context import Runtime


class Broker:
    def __init__(self, runtime: Runtime, settings: BrokerSettings) -> None:
        self.runtime = runtime
        self.settings = settings
        self.directory = runtime.directory
        self.sightings = Sightings(runtime.bus.streams, settings.stale_s)
        self.logs: dict[str, ProjectLog] = {}
        self.snapshots = Snapshots(runtime.bus.streams)

    def log(self, project: str) -> ProjectLog:
        if project not in self.logs:
            self.logs[project] = ProjectLog(self.runtime, self.snapshots, project)
        return self.logs[project]

    async def crew(self, project: str) -> Crew:
        """The policy, and who is there."""
        agents = await self.log(project).read(lambda transaction: transaction.keys(ROSTER))
        policy, sightings = await asyncio.gather(self.directory.policy(project), self.sightings.of(project, agents))
        cutoff = datetime.now(UTC) - timedelta(seconds=self.settings.lease_s)
        gone = frozenset(name for name, seen in sightings.items() if seen is None or seen.at < cutoff)
        online = frozenset(name for name, seen in sightings.items() if self.sightings.is_recent(seen))
        return Crew(policy, online=online - gone, gone=gone, cutoff=cutoff)

    async def people(self) -> list[str]:
        """Everyone's address, such as `@alice`."""
        return [person.address for person in (await self.directory.people.items()).values()]

    async def require_teammate(self, project: str, address: str | None) -> None:
        """Raises NotFound for an address that is neither an agent's nor a person's."""
        if address and not address.startswith("@"):
            await self.log(project).read(lambda transaction: member(transaction, address))
        elif address and address not in (people := await self.people()):
            raise NotFound(
                f"There is no person {address!r}.{suggest(address, people)} People: {', '.join(people)}. "
                "An agent's name takes no @."
            )
