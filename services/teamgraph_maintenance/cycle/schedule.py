"""Every replica looks for cycles that are due or were left unfinished. The one that gets the lease runs them."""

import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from teamgraph_core.errors import TeamgraphError
from teamgraph_maintenance.cycle import verification
from teamgraph_maintenance.cycle.cycles import Cycles
from teamgraph_maintenance.cycle.logbook import Logbook
from teamgraph_maintenance.cycle.running import run_cycle
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.lease import Lease, LeaseRecord

_LOOK_EVERY_S = 15.0
_LOOK_FOR_TURN_S = 1.0
_SETTLING_S = 120.0
"""A stack is started because someone wants to work, so a cycle that fell due while it was down waits a little."""


async def keep_schedule(cycles: Cycles) -> None:
    runtime, every_s = cycles.runtime, cycles.settings.maintenance_every_s
    lease = Lease(Bucket(runtime.bus.streams, "TG_MAINTENANCE_LEASE", LeaseRecord), "cycle", runtime.health.instance)
    settled = time.monotonic() + min(_SETTLING_S, every_s)
    while not runtime.draining.is_set():
        cycles.queued.clear()
        projects = await runtime.directory.projects.items()
        books = await _logbooks(cycles, list(projects), queue_due=time.monotonic() > settled)
        finished = {id: book.last_finished for id, book in books.items()}
        cycles.troubled = [projects[id].name for id, cycle in finished.items() if cycle and cycle.problems]
        # What was cut short goes first, then what someone asked for, then the project that has waited longest.
        waiting = [
            (cycle.state == "queued", not cycle.requested_by, book.waiting_since, id)
            for id, book in books.items()
            if (cycle := book.under_way)
        ]
        if not waiting:
            await runtime.pause(min(_LOOK_EVERY_S, every_s or _LOOK_EVERY_S), cycles.queued)
            continue
        # Read again, because the project may have been moved between the listing and the request.
        project = await runtime.directory.projects.get(min(waiting)[-1])
        if not (project and await lease.run(partial(run_cycle, cycles, project))):
            await runtime.pause(_LOOK_FOR_TURN_S)


async def _logbooks(cycles: Cycles, projects: list[str], *, queue_due: bool) -> dict[str, Logbook]:
    """Each project's, with the answers that have come and any cycle that is due."""

    def with_due_cycle(book: Logbook) -> Logbook:
        due = book.next_due(cycles.settings.maintenance_every_s)
        is_due = queue_due and due and due <= datetime.now(UTC) and not book.under_way
        return book.queued(f"due {due}", None) if is_due else book

    books = await cycles.logbooks.items()
    for gone in books.keys() - projects:
        # It may have been registered since the projects were listed.
        if not await cycles.runtime.directory.projects.get(gone):
            await cycles.logbooks.delete(gone)
    for id in projects:
        if id not in books or with_due_cycle(books[id]) != books[id]:
            books[id] = await cycles.change(id, with_due_cycle)
        with suppress(TeamgraphError):
            books[id] = await verification.collect(cycles, id, books[id])
    return {id: books[id] for id in projects}
