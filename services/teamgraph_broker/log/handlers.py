"""Keeps this replica's logs up to date, and compacts them."""

from teamgraph_broker.context import Broker
from teamgraph_broker.log.project_log import LOG_ADVANCED, LogAdvanced
from teamgraph_contracts.operations.status import Report
from teamgraph_runtime.routes import Routes

routes = Routes[Broker]()


@routes.on(LOG_ADVANCED)
async def on_log_advanced(broker: Broker, event: LogAdvanced) -> None:
    log = broker.logs.get(event.project)
    if log and log.state.sequence < event.sequence:
        await log.catch_up()


@routes.background
async def take_snapshots(broker: Broker) -> None:
    async for log in broker.poll_logs(interval_s=1):
        await log.compact(after_entries=broker.settings.snapshot_every)


@routes.report
async def report(broker: Broker) -> Report:
    return Report(figures={"projects_loaded": len(broker.logs)})
