"""The operations that read a backup, and the job that writes scheduled ones."""

from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import backup as api
from teamgraph_contracts.operations.status import Report
from teamgraph_maintenance.backup.source import BackupSource
from teamgraph_maintenance.context import Maintenance
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Maintenance]()


@routes.handle(api.BACKUP_PLAN)
async def plan(maintenance: Maintenance, call: Call, request: NoArguments) -> api.BackupPlan:
    return await BackupSource(maintenance.runtime.bus).plan()


@routes.handle(api.BACKUP_READ)
async def read(maintenance: Maintenance, call: Call, request: api.BackupRead) -> api.Records:
    return await BackupSource(maintenance.runtime.bus).read(request)


@routes.background
async def back_up_on_schedule(maintenance: Maintenance) -> None:
    await maintenance.backups.run()


@routes.report
async def report(maintenance: Maintenance) -> Report:
    return maintenance.backups.report()
