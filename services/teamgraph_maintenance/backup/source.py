"""Lists the sections of a backup, and reads each from the service that stores it."""

from datetime import UTC, datetime
from importlib.metadata import version

from teamgraph_contracts.archive import Header
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.backup import COORDINATION, GRAPH, BackupPlan, BackupRead, Records
from teamgraph_maintenance.backup import streams
from teamgraph_runtime.bus import Bus

CALLER = Caller.service("maintenance")
SECTION_OPERATIONS = {"coordination": COORDINATION, "graph": GRAPH}


class BackupSource:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus

    async def plan(self) -> BackupPlan:
        # Queues come before the graph, so that work which moves from one to the other meanwhile is in at least one.
        sections = await streams.sections(self._bus.streams)
        for operations in SECTION_OPERATIONS.values():
            sections += (await self._bus.call(operations.sections, NoArguments(), CALLER)).sections
        header = Header(
            bus_format=await self._bus.format_version(),
            created=datetime.now(UTC).replace(microsecond=0),
            release=version("teamgraph"),
            deployment=await self._bus.deployment_id(),
        )
        return BackupPlan(header=header, sections=sections)

    async def read(self, request: BackupRead) -> Records:
        if operations := SECTION_OPERATIONS.get(request.section.kind):
            return await self._bus.call(operations.read, request, CALLER)
        return await streams.export(self._bus.streams, request)
