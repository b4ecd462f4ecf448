"""Runs services until SIGTERM: wait for the bus, start, serve, drain."""

import asyncio
import contextlib
import gc
import importlib
import logging
import signal
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple, Self

import uvloop
from nats.aio.msg import Msg

from teamgraph_contracts.catalog import service_names
from teamgraph_contracts.models import suggest
from teamgraph_contracts.operations.status import Report
from teamgraph_core.errors import Conflict, Invalid, TeamgraphError, Unavailable
from teamgraph_runtime import logs
from teamgraph_runtime.bus import BUS_FORMAT_VERSION, Bus, connect
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.directory import Directory
from teamgraph_runtime.disk import disk_problem
from teamgraph_runtime.dispatcher import Dispatcher
from teamgraph_runtime.health import STATUS_SUBJECT, Health
from teamgraph_runtime.maintenance_mode import MaintenanceMode
from teamgraph_runtime.retries import retry
from teamgraph_runtime.routes import Job, Routes, find_routes
from teamgraph_runtime.settings import Settings
from teamgraph_runtime.startup import gc_frozen_imports

log = logging.getLogger(__name__)

_RETRY_PAUSE_S = 1.0
_GC_THRESHOLD = 10_000
"""With Python's default of 700, a batch survives two collections and so triggers a full one."""


class ServiceSettings(Settings):
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """How much the services log."""
    health_port: int | None = None
    """Serves `/healthz`, `/readyz` and `/metrics`. Further services in one process take the ports after it."""
    health_host: str = "127.0.0.1"
    """The address that the health port listens on."""


class _Service(NamedTuple):
    routes: Routes[Any]
    start: Callable[[Runtime], contextlib.AbstractAsyncContextManager[Any]]
    health: Health

    @classmethod
    def load(cls, name: str) -> Self:
        package = f"teamgraph_{name}"
        return cls(find_routes(package), importlib.import_module(f"{package}.service").start, Health(name))


def serve(names: Sequence[str]) -> None:
    """Run services in this process. Raises a TeamgraphError for a fault that a restart would not fix."""
    for name in names:
        if name not in (known := service_names()):
            raise Invalid(f"There is no service {name!r}.{suggest(name, known)} Choose from: {', '.join(known)}.")
    settings = ServiceSettings.load()
    logs.configure(settings.log_level)
    with gc_frozen_imports():
        services = [_Service.load(name) for name in dict.fromkeys(names)]
    gc.set_threshold(_GC_THRESHOLD)
    uvloop.run(_serve_all(services, settings))


async def _serve_all(services: Sequence[_Service], settings: ServiceSettings) -> None:
    draining = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, draining.set)
    async with contextlib.AsyncExitStack() as listening:
        healths = [service.health for service in services]
        if settings.health_port:
            for port, health in enumerate(healths, settings.health_port):
                try:
                    server = await asyncio.start_server(health.answer_http, settings.health_host, port)
                except OSError as error:
                    raise Conflict(f"The health port {port} cannot be used: {error.strerror}.") from error
                listening.callback(server.close)
        tasks = [asyncio.create_task(_serve(service, draining)) for service in services]
        stop = asyncio.create_task(draining.wait())
        await asyncio.wait([stop, *tasks], return_when=asyncio.FIRST_COMPLETED)
        draining.set()
        for health, task in zip(healths, tasks, strict=True):
            if health.not_serving and not health.reporters:
                task.cancel()  # It is still starting, so it has nothing to drain.
        for outcome in await asyncio.gather(*tasks, return_exceptions=True):
            if isinstance(outcome, Exception):
                raise outcome


async def _serve(service: _Service, draining: asyncio.Event) -> None:
    routes, health = service.routes, service.health
    logs.service_name.set(health.service)
    async with connect(health.service) as bus, contextlib.AsyncExitStack() as running:
        runtime = Runtime(bus, Directory(bus), health, draining)
        await _answer_status_requests(bus, health)
        context = await _start(service, runtime, running)
        dispatcher = Dispatcher(bus, health.service, routes, context, health.metrics)
        jobs = [partial(_keep_running, job, context, runtime) for job in routes.jobs]
        maintenance_mode = MaintenanceMode(runtime, dispatcher, jobs)
        await running.enter_async_context(maintenance_mode.watching())
        await dispatcher.start()
        reporters = (partial(reporter, context) for reporter in routes.reporters)
        health.reporters = [partial(_report_bus, bus, health.service), maintenance_mode.report, *reporters]
        health.not_serving = ""
        log.info("serving")
        while not draining.is_set() and not bus.connection.is_closed:
            await runtime.pause(1)
        health.not_serving = "stopping"
        await dispatcher.drain()
        if bus.connection.is_closed:
            raise Unavailable(f"The bus closed the connection: {bus.connection.last_error}.")


async def _start(service: _Service, runtime: Runtime, running: contextlib.AsyncExitStack) -> Any:
    """Start a service and return its context. Services start in any order, so this waits for what is unavailable."""

    async def attempt() -> Any:
        try:
            if (version := await runtime.bus.format_version()) > BUS_FORMAT_VERSION:
                raise Conflict(f"The bus holds data of format {version}, from a newer Teamgraph. Upgrade this one.")
            return await running.enter_async_context(service.start(runtime))
        except Unavailable as error:
            if runtime.health.not_serving != error.message:
                log.warning("cannot start yet: %s", error.message)
            runtime.health.not_serving = error.message
            raise

    runtime.health.not_serving = "starting"
    return await retry(attempt, on=Unavailable, pause_s=_RETRY_PAUSE_S)


async def _answer_status_requests(bus: Bus, health: Health) -> None:
    answered: deque[str] = deque(maxlen=100)

    async def answer(message: Msg) -> None:
        # The request is repeated while any service is missing.
        if message.reply not in answered:
            answered.append(message.reply)
            await message.respond((await health.status()).to_json())

    await bus.connection.subscribe(STATUS_SUBJECT, cb=answer)


async def _keep_running(job: Job[Any], context: Any, runtime: Runtime) -> None:
    while not runtime.draining.is_set():
        try:
            await job(context)
            return
        except TeamgraphError as error:
            log.warning("%s stopped and starts again: %s", job.__name__, error.message)
        except Exception:
            log.exception("%s failed and starts again", job.__name__)
        await runtime.pause(_RETRY_PAUSE_S)


async def _report_bus(bus: Bus, service: str) -> Report:
    problems = [] if bus.connection.is_connected else ["no connection to the bus"]
    # Every service sees a full disk, but `status` should list it once.
    if service == "gateway" and (full := disk_problem(bus.streams.folder)):
        problems.append(full)
    return Report(problems=problems)
