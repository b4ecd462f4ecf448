"""The operation that runs one page of a chore."""

from collections.abc import Awaitable, Callable

from teamgraph_contracts.operations.upkeep import MEMORY_UPKEEP, Chore, MemoryUpkeep, Page
from teamgraph_memory.context import Memory
from teamgraph_memory.upkeep import entries, expiry, files, health, mentions, secrets, vectors
from teamgraph_memory.upkeep.chore import ChoreRun
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()

_CHORES: dict[Chore, Callable[[ChoreRun], Awaitable[None]]] = {
    "files": files.mark_damaged,
    "leftovers": files.remove_leftovers,
    "activity": expiry.expire_activity,
    "receipts": expiry.expire_receipts,
    "links": files.relink,
    "mentions": mentions.link_to_code,
    "secrets": secrets.redact_stored,
    "entries": entries.repair,
    "orphans": entries.remove_orphans,
    "vectors": vectors.requeue_lost,
    "store": health.check_store,
    "quality": health.check_quality,
    "probe": health.probe_lanes,
}


@routes.handle(MEMORY_UPKEEP)
async def run_chore(memory: Memory, call: Call, request: MemoryUpkeep) -> Page:
    project = call.caller.project
    policy = await memory.runtime.directory.policy(project)
    run = ChoreRun(memory.store, memory.indexes, memory.code, memory.search, project, policy, request)
    await _CHORES[request.chore](run)
    return run.result()
