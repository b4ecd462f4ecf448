"""The operations that request a cycle and read its report."""

from contextlib import suppress

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.maintenance import (
    CYCLE_QUEUED,
    MAINTENANCE_REPORT,
    MAINTENANCE_RUN,
    Cycle,
    CycleQueued,
    MaintenanceReport,
    ReportGet,
)
from teamgraph_contracts.operations.status import Report
from teamgraph_core.errors import Forbidden, NotFound, TeamgraphError
from teamgraph_maintenance.context import Maintenance
from teamgraph_maintenance.cycle import verification
from teamgraph_maintenance.cycle.history import CYCLES_KEPT, CycleHistory
from teamgraph_maintenance.cycle.schedule import run_due_cycles
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Maintenance]()
routes.background(run_due_cycles)


@routes.handle(MAINTENANCE_RUN)
async def queue_cycle(maintenance: Maintenance, call: Call, request: NoArguments) -> Cycle:
    caller = _authorized(call.caller)
    history = await maintenance.cycles.change(
        caller.project, lambda history: history.with_request(call.key, caller.name)
    )
    await maintenance.runtime.bus.publish(CYCLE_QUEUED, CycleQueued(project=caller.project))
    return _cycle_by_number(history, history.requests[call.key])


@routes.handle(MAINTENANCE_REPORT)
async def read_report(maintenance: Maintenance, call: Call, request: ReportGet) -> MaintenanceReport:
    cycles, project = maintenance.cycles, _authorized(call.caller).project
    history = await cycles.change(project, lambda history: history)
    # The report is most wanted when something is down, and that may be the broker.
    with suppress(TeamgraphError):
        history = await verification.collect(cycles, project, history)
    return MaintenanceReport(
        cycle=_cycle_by_number(history, request.number) if request.number else history.last_finished,
        under_way=history.under_way.number if history.under_way else None,
        next_due=history.next_due(cycles.settings.maintenance_every_s),
    )


@routes.on(CYCLE_QUEUED)
async def wake_schedule(maintenance: Maintenance, event: CycleQueued) -> None:
    maintenance.cycles.queued.set()


@routes.report
async def report(maintenance: Maintenance) -> Report:
    names = maintenance.cycles.problem_projects
    notice = f"The last cycle found problems in {', '.join(names)}. `teamgraph maintain --last --all` lists them."
    return Report(notices=[notice] if names else [], figures={"projects_with_problems": len(names)})


def _authorized(caller: Caller) -> Caller:
    """Return the caller, or raise Forbidden for an ordinary agent: a report holds what agents told the admin."""
    if caller.kind == "agent" and caller.role != verification.ADMIN and not caller.orchestrator:
        raise Forbidden(f"Maintenance is for people, orchestrators and the admin, and the role {caller.role} is none.")
    return caller


def _cycle_by_number(history: CycleHistory, number: int) -> Cycle:
    if cycle := history.cycle(number):
        return cycle
    raise NotFound(f"There is no cycle {number}. The last {CYCLES_KEPT} are kept; leave out number for the latest.")
