"""Every replica looks for cycles that are due or were left unfinished. The one that gets the lease runs them."""

import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from teamgraph_core.errors import TeamgraphError
from teamgraph_maintenance.context import Maintenance
from teamgraph_maintenance.cycle import verification
from teamgraph_maintenance.cycle.context import Cycles
from teamgraph_maintenance.cycle.history import CycleHistory
from teamgraph_maintenance.cycle.runner import run_cycle
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.lease import Lease, LeaseRecord

_POLL_S = 15.0
_LEASE_POLL_S = 1.0
_STARTUP_DELAY_S = 120.0
"""A stack is started because someone wants to work, so a cycle that fell due while it was down waits a little."""


async def run_due_cycles(maintenance: Maintenance) -> None:
    runtime, cycles = maintenance.runtime, maintenance.cycles
    every_s = cycles.settings.maintenance_every_s
    lease = Lease(Bucket(runtime.bus.streams, "TG_MAINTENANCE_LEASE", LeaseRecord), "cycle", runtime.health.instance)
    schedule_starts = time.monotonic() + min(_STARTUP_DELAY_S, every_s)
    while not runtime.draining.is_set():
        cycles.queued.clear()
        projects = await runtime.directory.projects.items()
        histories = await _refresh_histories(cycles, list(projects), queue_due=time.monotonic() > schedule_starts)
        finished = {id: history.last_finished for id, history in histories.items()}
        cycles.problem_projects = [projects[id].name for id, cycle in finished.items() if cycle and cycle.problems]
        # An interrupted cycle goes first, then a requested one, then the project that has waited longest.
        waiting = [
            (cycle.state == "queued", not cycle.requested_by, history.waiting_since, id)
            for id, history in histories.items()
            if (cycle := history.under_way)
        ]
        if not waiting:
            await runtime.pause(min(_POLL_S, every_s or _POLL_S), cycles.queued)
            continue
        # Read again, because the project may have been moved between the listing and the request.
        project = await runtime.directory.projects.get(min(waiting)[-1])
        if not (project and await lease.run(partial(run_cycle, cycles, project))):
            await runtime.pause(_LEASE_POLL_S)


async def _refresh_histories(cycles: Cycles, projects: list[str], *, queue_due: bool) -> dict[str, CycleHistory]:
    """Return each project's history, after collecting agents' answers and queuing any cycle that is due."""

    def with_due_cycle(history: CycleHistory) -> CycleHistory:
        due = history.next_due(cycles.settings.maintenance_every_s)
        is_due = queue_due and due is not None and due <= datetime.now(UTC) and not history.under_way
        return history.with_request(f"due {due}", None) if is_due else history

    histories = await cycles.histories.items()
    for removed in histories.keys() - projects:
        # It may have been registered since the projects were listed.
        if not await cycles.runtime.directory.projects.get(removed):
            await cycles.histories.delete(removed)
    for id in projects:
        if id not in histories or with_due_cycle(histories[id]) != histories[id]:
            histories[id] = await cycles.change(id, with_due_cycle)
        with suppress(TeamgraphError):
            histories[id] = await verification.collect(cycles, id, histories[id])
    return {id: histories[id] for id in projects}
