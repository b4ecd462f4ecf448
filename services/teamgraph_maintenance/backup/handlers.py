"""The operations that back up, restore and forget, and their background jobs."""

import asyncio

from teamgraph_contracts.models import Empty, NoArguments
from teamgraph_contracts.operations import backup as api
from teamgraph_contracts.operations.status import Report
from teamgraph_maintenance.backup import forget, restore
from teamgraph_maintenance.backup.source import BackupSource
from teamgraph_maintenance.context import Maintenance
from teamgraph_runtime.routes import Call, Routes
from teamgraph_runtime.sources import delete_mirrors

routes = Routes[Maintenance]()

_SWEEP_EVERY_S = 60.0


@routes.handle(api.BACKUP_PLAN)
async def plan(maintenance: Maintenance, call: Call, request: NoArguments) -> api.BackupPlan:
    return await BackupSource(maintenance.runtime.bus).plan()


@routes.handle(api.BACKUP_READ)
async def read(maintenance: Maintenance, call: Call, request: api.BackupRead) -> api.Records:
    return await BackupSource(maintenance.runtime.bus).read(request)


@routes.handle(api.RESTORE_BEGIN)
async def begin_restore(maintenance: Maintenance, call: Call, request: api.RestoreBegin) -> api.Restoring:
    await restore.begin(maintenance.runtime, request.header, call.key, call.caller.person)
    return api.Restoring(restore=call.key)


@routes.handle(api.RESTORE_WRITE)
async def write(maintenance: Maintenance, call: Call, request: api.RestoreWrite) -> Empty:
    await restore.write(maintenance.runtime, request, call.key)
    return Empty()


@routes.handle(api.RESTORE_FINISH)
async def finish_restore(maintenance: Maintenance, call: Call, request: api.RestoreNamed) -> Empty:
    await restore.finish(maintenance.runtime, request.restore)
    return Empty()


@routes.handle(api.PROJECT_FORGET)
async def forget_project(maintenance: Maintenance, call: Call, request: api.ProjectForget) -> Empty:
    await forget.forget_project(maintenance.runtime, request.id)
    return Empty()


@routes.on(api.PROJECT_FORGOTTEN)
async def forget_mirrors(maintenance: Maintenance, event: api.ProjectForgotten) -> None:
    await asyncio.to_thread(delete_mirrors, event.id)


@routes.background
async def finish_forgetting(maintenance: Maintenance) -> None:
    while not maintenance.runtime.draining.is_set():
        await forget.sweep(maintenance.runtime)
        await maintenance.runtime.pause(_SWEEP_EVERY_S)


@routes.background
async def back_up_on_schedule(maintenance: Maintenance) -> None:
    await maintenance.backups.run()


@routes.report
async def report(maintenance: Maintenance) -> Report:
    return maintenance.backups.report()
