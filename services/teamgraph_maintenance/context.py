"""The dependencies that the maintenance service's handlers share."""

from dataclasses import dataclass

from teamgraph_maintenance.backup.schedule import BackupSchedule
from teamgraph_maintenance.cycle.context import Cycles
from teamgraph_runtime.context import Runtime


@dataclass(frozen=True)
class Maintenance:
    runtime: Runtime
    cycles: Cycles
    backups: BackupSchedule
