"""Typed calls over the bus, for an operator who holds its credentials and may have no login yet."""

import asyncio

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operation import Operation, ReplyT, RequestT
from teamgraph_core.errors import Unavailable
from teamgraph_runtime.bus import BusSettings, connect

_TIMEOUT_S = 30


def call_over_bus(
    operation: Operation[RequestT, ReplyT], request: RequestT, settings: BusSettings | None = None
) -> ReplyT:
    async def call() -> ReplyT:
        async with asyncio.timeout(_TIMEOUT_S), connect("cli", settings) as bus:
            return await bus.call(operation, request, Caller.service("cli"))

    try:
        return asyncio.run(call())
    except TimeoutError as error:
        raise Unavailable("The bus cannot be reached. Check TEAMGRAPH_NATS_URL and TEAMGRAPH_NATS_TOKEN.") from error
