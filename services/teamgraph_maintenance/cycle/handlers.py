"""Asking for a cycle, and reading its report."""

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
from teamgraph_maintenance.cycle.logbook import CYCLES_KEPT, Logbook
from teamgraph_maintenance.cycle.schedule import keep_schedule
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Maintenance]()


@routes.handle(MAINTENANCE_RUN)
async def queue_cycle(maintenance: Maintenance, call: Call, request: NoArguments) -> Cycle:
    caller = _keeper(call.caller)
    book = await maintenance.cycles.change(caller.project, lambda book: book.queued(call.key, caller.name))
    await maintenance.runtime.bus.publish(CYCLE_QUEUED, CycleQueued(project=caller.project))
    return _numbered(book, book.requests[call.key])


@routes.handle(MAINTENANCE_REPORT)
async def read_report(maintenance: Maintenance, call: Call, request: ReportGet) -> MaintenanceReport:
    cycles, project = maintenance.cycles, _keeper(call.caller).project
    book = await cycles.change(project, lambda book: book)
    # The report is most wanted when something is down, and that may be the broker.
    with suppress(TeamgraphError):
        book = await verification.collect(cycles, project, book)
    return MaintenanceReport(
        cycle=_numbered(book, request.number) if request.number else book.last_finished,
        under_way=book.under_way.number if book.under_way else None,
        next_due=book.next_due(cycles.settings.maintenance_every_s),
    )


@routes.on(CYCLE_QUEUED)
async def wake_schedule(maintenance: Maintenance, fact: CycleQueued) -> None:
    maintenance.cycles.queued.set()


@routes.background
async def run_cycles(maintenance: Maintenance) -> None:
    await keep_schedule(maintenance.cycles)


@routes.report
async def report(maintenance: Maintenance) -> Report:
    names = maintenance.cycles.troubled
    notice = f"The last cycle found problems in {', '.join(names)}. `teamgraph maintain --last --all` lists them."
    return Report(notices=[notice] if names else [], figures={"projects_with_problems": len(names)})


def _keeper(caller: Caller) -> Caller:
    """A report holds what agents told the admin. Raises Forbidden."""
    if caller.kind == "agent" and caller.role != verification.ADMIN and not caller.orchestrator:
        raise Forbidden(f"Maintenance is for people, orchestrators and the admin, and the role {caller.role} is none.")
    return caller


def _numbered(book: Logbook, number: int) -> Cycle:
    if cycle := book.cycle(number):
        return cycle
    raise NotFound(f"There is no cycle {number}. The last {CYCLES_KEPT} are kept; leave out number for the latest.")
