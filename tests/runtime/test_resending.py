"""A call is sent again when its replica is gone, and not because it is slow. On real NATS, with a faster clock."""

import asyncio
import contextlib
import secrets

import pytest

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import Model, NoArguments
from teamgraph_contracts.operation import Operation
from teamgraph_runtime import bus as bus_module
from teamgraph_runtime.dispatcher import Dispatcher
from teamgraph_runtime.metrics import Metrics
from teamgraph_runtime.routes import Routes

CALLER = Caller.service("test", "shop")


class Served(Model):
    run: int


class Replicas:
    """Replicas of a service whose one operation lasts until the test releases it."""

    def __init__(self, deployment, **traits):
        self.operation = Operation(
            name="slow", service=secrets.token_hex(4), description="", request=NoArguments, reply=Served, **traits
        )
        self.runs = 0
        self.started, self.released = asyncio.Event(), asyncio.Event()
        self._deployment = deployment

    @contextlib.asynccontextmanager
    async def replica(self):
        routes = Routes()
        routes.handle(self.operation)(self._work)
        async with self._deployment.bus() as bus:
            await Dispatcher(bus, self.operation.service, routes, None, Metrics("test")).start()
            yield bus

    async def _work(self, context, call, request):
        self.runs += 1
        run = self.runs
        self.started.set()
        await self.released.wait()
        return Served(run=run)


@pytest.fixture(autouse=True)
def frequent_checks(monkeypatch):
    monkeypatch.setattr(bus_module, "_CHECK_EVERY_S", 0.3)


def test_slow_work_runs_once_and_its_reply_arrives(deployment):
    async def scenario():
        service = Replicas(deployment)
        async with service.replica() as bus, service.replica():
            checks = await bus.connection.subscribe(bus_module.progress_subject(service.operation.service))
            call = asyncio.create_task(bus.call(service.operation, NoArguments(), CALLER))
            for _ in range(5):
                await checks.next_msg(timeout=30)
            service.released.set()
            assert (await call, service.runs) == (Served(run=1), 1)

    asyncio.run(scenario())


@pytest.mark.parametrize("traits", [{}, {"writes": True, "timeout_s": 120}])
def test_a_call_whose_replica_died_is_served_by_another(deployment, traits):
    async def scenario():
        service = Replicas(deployment, **traits)
        async with deployment.bus() as bus:
            async with service.replica():
                call = asyncio.create_task(bus.call(service.operation, NoArguments(), CALLER))
                await service.started.wait()
            async with service.replica():
                service.released.set()
                assert await call == Served(run=2)

    asyncio.run(scenario())


def test_a_retry_that_overtakes_a_slow_write_waits_for_its_reply(deployment):
    async def scenario():
        service = Replicas(deployment, writes=True)
        async with service.replica() as bus:
            checks = await bus.connection.subscribe(bus_module.progress_subject(service.operation.service))
            key = secrets.token_hex(8)
            calls = asyncio.gather(*(bus.call(service.operation, NoArguments(), CALLER, key=key) for _ in range(3)))
            await checks.next_msg(timeout=30)
            service.released.set()
            assert (await calls, service.runs) == ([Served(run=1)] * 3, 1)

    asyncio.run(scenario())
