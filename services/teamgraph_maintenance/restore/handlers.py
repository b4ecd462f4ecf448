"""Restores an archive: enter maintenance mode, erase, load a page at a time, and serve again."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime

from teamgraph_contracts.archive import Header, Message, Page
from teamgraph_contracts.models import Empty, NoArguments
from teamgraph_contracts.operations.backup import ROSTERS_COMPLETE, Erase, RestoreWrite
from teamgraph_contracts.operations.search import SEARCH_INDEX_CHECK, IndexCheck
from teamgraph_contracts.operations.status import STATUS
from teamgraph_core.errors import Conflict, Unavailable
from teamgraph_maintenance.backup import streams
from teamgraph_maintenance.backup.source import CALLER, SECTION_OPERATIONS
from teamgraph_runtime.archive.file import require_readable
from teamgraph_runtime.bus import Bus
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.maintenance_mode import RESTORE_CHANGED, RESTORE_KEY, RESTORING_FIGURE, Restore, restores


async def begin(runtime: Runtime, header: Header, id: str, person: str) -> None:
    """Enter maintenance mode and erase the data. This takes over from an unfinished restore."""
    bus = runtime.bus
    require_readable(header.to_wire(), "The archive")
    # Check that every service answers before anything is erased.
    for operations in SECTION_OPERATIONS.values():
        await bus.call(operations.sections, NoArguments(), CALLER)
    revision = await streams.projects_revision(runtime)
    restore = Restore(id=id, person=person, began=datetime.now(UTC), projects_revision=revision)
    await restores(bus).put(RESTORE_KEY, restore)
    await _wait_for_replicas(bus, is_restoring=True)
    await streams.erase_except_directory(bus.streams)
    for operations in SECTION_OPERATIONS.values():
        await bus.call(operations.erase, Erase(), CALLER)


async def write(runtime: Runtime, request: RestoreWrite, key: str) -> None:
    if not await _under_way(runtime.bus, request.restore):
        raise Conflict("No restore is under way. Run `teamgraph restore`.")
    if operations := SECTION_OPERATIONS.get(request.section.kind):
        await runtime.bus.call(operations.write, request, CALLER, key=key)
    else:
        await streams.load(runtime, request.section, Page.unpack(request.records).records(Message), key)


async def finish(runtime: Runtime, id: str) -> None:
    bus = runtime.bus
    if restore := await _under_way(bus, id):
        await streams.drop_ended_logins(runtime.directory)
        await streams.unregister_projects(bus.streams, restore.projects_revision)
        await bus.call(ROSTERS_COMPLETE, NoArguments(), CALLER)
        await restores(bus).delete(RESTORE_KEY)
    await _wait_for_replicas(bus, is_restoring=False)
    # Otherwise the first search would wait for the index.
    with suppress(Unavailable):
        await bus.call(SEARCH_INDEX_CHECK, IndexCheck(), CALLER)


async def _under_way(bus: Bus, id: str) -> Restore | None:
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
