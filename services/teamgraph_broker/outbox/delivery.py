"""Making the calls in the outbox."""

import asyncio
import contextlib

from teamgraph_broker.context import Broker
from teamgraph_broker.outbox.parcels import OUTBOX
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.catalog import operations
from teamgraph_core.errors import TeamgraphError

PATIENCE_S = 3.0
"""How long a caller is kept waiting for memory, which the broker must be able to do without."""


async def deliver(broker: Broker, project: str, name: str) -> None:
    """Raises the call's TeamgraphError, and then the parcel stays."""
    log = broker.log(project)
    if parcel := await log.read(lambda transaction: transaction.get(OUTBOX, name)):
        operation, caller = operations()[parcel.operation], Caller.service("broker", project)
        await broker.runtime.bus.forward(operation, parcel.arguments, caller, key=f"{project}-{parcel.key}")
        await log.update("deliver", lambda transaction: transaction.delete(OUTBOX, name))


async def hurry(broker: Broker, project: str, name: str) -> bool:
    """Try now, so that the caller finds the result at once. Returns whether it is delivered."""
    with contextlib.suppress(TeamgraphError, TimeoutError):
        async with asyncio.timeout(PATIENCE_S):
            await deliver(broker, project, name)
        return True
    return False
