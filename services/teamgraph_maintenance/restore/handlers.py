"""Restores an archive: enter maintenance mode, erase, load a page at a time, and serve again."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime

from teamgraph_contracts.archive import Message, Page
from teamgraph_contracts.models import Empty, NoArguments
from teamgraph_contracts.operations import backup as api
from teamgraph_contracts.operations.search import SEARCH_INDEX_CHECK, IndexCheck
from teamgraph_contracts.operations.status import STATUS
from teamgraph_core.errors import Conflict, Unavailable
from teamgraph_maintenance.backup import streams
from teamgraph_maintenance.backup.source import CALLER, SECTION_OPERATIONS
from teamgraph_maintenance.context import Maintenance
from teamgraph_runtime.archive.file import require_readable
from teamgraph_runtime.bus import Bus
from teamgraph_runtime.maintenance_mode import RESTORE_CHANGED, RESTORE_KEY, RESTORING_FIGURE, Restore, restores
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Maintenance]()


@routes.handle(api.RESTORE_BEGIN)
async def begin(maintenance: Maintenance, call: Call, request: api.RestoreBegin) -> api.RestoreStarted:
    """Enter maintenance mode and erase the data. This takes over from an unfinished restore."""
    bus = maintenance.runtime.bus
    require_readable(request.header.to_wire(), "The archive")
    # Check that every service answers before anything is erased.
    for operations in SECTION_OPERATIONS.values():
        await bus.call(operations.sections, NoArguments(), CALLER)
    projects = maintenance.runtime.directory.projects
    revision = max([(await projects.entry(id)).revision for id in await projects.items()], default=0)
    restore = Restore(id=call.key, person=call.caller.person, began=datetime.now(UTC), projects_revision=revision)
    await restores(bus).put(RESTORE_KEY, restore)
    await _wait_for_replicas(bus, is_restoring=True)
    await streams.erase_except_directory(bus.streams)
    for operations in SECTION_OPERATIONS.values():
        await bus.call(operations.erase, api.Erase(), CALLER)
    return api.RestoreStarted(restore=restore.id)


@routes.handle(api.RESTORE_WRITE)
async def write(maintenance: Maintenance, call: Call, request: api.RestoreWrite) -> Empty:
    runtime = maintenance.runtime
    if not await _active_restore(runtime.bus, request.restore):
        raise Conflict("No restore is under way. Run `teamgraph restore`.")
    if operations := SECTION_OPERATIONS.get(request.section.kind):
        await runtime.bus.call(operations.write, request, CALLER, key=call.key)
    else:
        await streams.load(runtime, request.section, Page.unpack(request.records).records(Message), call.key)
    return Empty()


@routes.handle(api.RESTORE_FINISH)
async def finish(maintenance: Maintenance, call: Call, request: api.RestoreRef) -> Empty:
    bus = maintenance.runtime.bus
    if restore := await _active_restore(bus, request.restore):
        await streams.drop_ended_logins(maintenance.runtime.directory)
        await streams.unregister_projects(bus.streams, restore.projects_revision)
        await bus.call(api.ROSTERS_COMPLETE, NoArguments(), CALLER)
        await restores(bus).delete(RESTORE_KEY)
    await _wait_for_replicas(bus, is_restoring=False)
    # Otherwise the first search would wait for the index.
    with suppress(Unavailable):
        await bus.call(SEARCH_INDEX_CHECK, IndexCheck(), CALLER)
    return Empty()


async def _active_restore(bus: Bus, id: str) -> Restore | None:
    """Return this restore if it is under way. Raises Conflict if another has taken over."""
    restore = await restores(bus).get(RESTORE_KEY)
    if restore and restore.id != id:
        raise Conflict(f"Another restore, by {restore.person}, has taken over from this one.")
    return restore


async def _wait_for_replicas(bus: Bus, *, is_restoring: bool) -> None:
    expected = 1 if is_restoring else 0
    while True:
        await bus.publish(RESTORE_CHANGED, Empty())
        replicas = (await bus.call(STATUS, NoArguments(), CALLER)).services
        # A replica that is still starting has no figure, and checks for a restore before it serves.
        if all(replica.figures.get(RESTORING_FIGURE, expected) == expected for replica in replicas):
            return
        await asyncio.sleep(0.1)
