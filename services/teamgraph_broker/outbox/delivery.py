"""Stores the outbox's entries, and makes their calls."""

import asyncio
from typing import Any

from teamgraph_broker.log.project_log import ProjectLog
from teamgraph_broker.log.state import Table, Transaction
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.catalog import operations
from teamgraph_contracts.models import Model
from teamgraph_contracts.operation import Operation, RequestT
from teamgraph_core.errors import TeamgraphError
from teamgraph_runtime.bus import Bus

MEMORY_TIMEOUT_S = 3.0
"""How long a caller waits for memory, since the broker must work without it."""


class OutboxEntry(Model):
    operation: str
    arguments: dict[str, Any]
    key: str
    """The idempotency key, which every replica sends it under."""


OUTBOX = Table("outbox", OutboxEntry)


def enqueue(tx: Transaction, key: str, operation: Operation[RequestT, Any], request: RequestT) -> None:
    # The time keeps apart two records that have one id, as after a restore from an older backup.
    idempotency_key = f"{key}-{tx.now:%Y%m%d%H%M%S%f}"
    tx.put(OUTBOX, key, OutboxEntry(operation=operation.name, arguments=request.arguments(), key=idempotency_key))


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
