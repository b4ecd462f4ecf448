"""What the broker's handlers work with."""

from pydantic import Field

from teamgraph_broker.log.project_log import ProjectLog
from teamgraph_broker.log.snapshots import Snapshots
from teamgraph_broker.presence.sightings import Sightings
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.settings import Settings


class BrokerSettings(Settings):
    stale_s: float = Field(60, gt=0)
    """An agent that has shown no sign of life for this long is offline."""
    snapshot_every: int = Field(2000, ge=1)
    """How many entries a project's log gains between snapshots."""


class Broker:
    def __init__(self, runtime: Runtime, settings: BrokerSettings) -> None:
        self.runtime = runtime
        self.settings = settings
        self.directory = runtime.directory
        self.sightings = Sightings(runtime.bus.streams, settings.stale_s)
        self.logs: dict[str, ProjectLog] = {}
        self._snapshots = Snapshots(runtime.bus.streams)

    def log(self, project: str) -> ProjectLog:
        if project not in self.logs:
            self.logs[project] = ProjectLog(self.runtime, self._snapshots, project)
        return self.logs[project]
