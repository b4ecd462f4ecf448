from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from teamgraph_broker.context import Broker
from teamgraph_broker.settings import BrokerSettings
from teamgraph_runtime.context import Runtime


@asynccontextmanager
async def start(runtime: Runtime) -> AsyncIterator[Broker]:
    yield Broker(runtime, BrokerSettings.load())
