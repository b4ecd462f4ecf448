import asyncio

from teamgraph_broker.log.project_log import ProjectLog
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.outbox.entries import OUTBOX
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.catalog import operations
from teamgraph_core.errors import TeamgraphError
from teamgraph_runtime.bus import Bus

MEMORY_TIMEOUT_S = 3.0
"""How long a caller waits for memory, since the broker must work without it."""


async def deliver(bus: Bus, log: ProjectLog, key: str) -> None:
    """Make an entry's call and delete the entry. If the call raises, the entry stays."""
    if entry := await log.read(lambda tx: tx.get(OUTBOX, key)):
        caller = Caller.service("broker", log.project)
        await bus.forward(operations()[entry.operation], entry.arguments, caller, key=f"{log.project}-{entry.key}")
        await log.update("deliver", Transaction.delete, OUTBOX, key)


async def try_deliver(bus: Bus, log: ProjectLog, key: str) -> bool:
    """Deliver an entry at once, so that the caller finds its result, and return whether that worked."""
    try:
        await asyncio.wait_for(deliver(bus, log, key), MEMORY_TIMEOUT_S)
    except (TeamgraphError, TimeoutError):
        return False
    return True
