"""Starts the maintenance service."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from teamgraph_maintenance.backup.schedule import BackupSchedule
from teamgraph_maintenance.backup.settings import BackupSettings
from teamgraph_maintenance.context import Maintenance
from teamgraph_maintenance.cycle.cycles import Cycles
from teamgraph_maintenance.cycle.settings import CycleSettings
from teamgraph_runtime.context import Runtime


@asynccontextmanager
async def start(runtime: Runtime) -> AsyncIterator[Maintenance]:
    yield Maintenance(runtime, Cycles(runtime, CycleSettings.load()), BackupSchedule(runtime, BackupSettings.load()))
