"""Background jobs end when their service enters maintenance mode or stops."""

import asyncio
from contextlib import suppress

from teamgraph_runtime.context import Runtime
from teamgraph_runtime.directory import Directory
from teamgraph_runtime.dispatcher import Dispatcher
from teamgraph_runtime.health import Health
from teamgraph_runtime.maintenance_mode import MaintenanceMode
from teamgraph_runtime.routes import Routes


def test_a_job_that_misses_its_cancellation_is_ended_all_the_same(deployment):
    started = asyncio.Queue()

    async def job():
        started.put_nowait(asyncio.current_task())
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await asyncio.Event().wait()

    async def run_and_stop():
        async with deployment.bus() as bus, asyncio.timeout(30):
            runtime = Runtime(bus, Directory(bus), Health("experts"), asyncio.Event())
            dispatcher = Dispatcher(bus, "experts", Routes(), None, runtime.health.metrics)
            async with MaintenanceMode(runtime, dispatcher, [job]).watching():
                return await started.get()

    assert asyncio.run(run_and_stop()).cancelled()
