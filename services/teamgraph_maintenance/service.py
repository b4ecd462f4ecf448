"""Starts the maintenance service."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from teamgraph_maintenance.backup.schedule import BackupSchedule, BackupSettings
from teamgraph_maintenance.context import Maintenance
from teamgraph_maintenance.cycle.context import Cycles, CycleSettings
from teamgraph_runtime.context import Runtime


@asynccontextmanager
async def start(runtime: Runtime) -> AsyncIterator[Maintenance]:
    yield Maintenance(runtime, Cycles(runtime, CycleSettings.load()), BackupSchedule(runtime, BackupSettings.load()))
