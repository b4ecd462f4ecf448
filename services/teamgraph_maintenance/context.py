"""What every feature of the maintenance service works with."""

from dataclasses import dataclass

from teamgraph_maintenance.backup.schedule import Schedule
from teamgraph_maintenance.cycle.cycles import Cycles
from teamgraph_runtime.context import Runtime


@dataclass(frozen=True)
class Maintenance:
    runtime: Runtime
    cycles: Cycles
    backups: Schedule
