"""The serving side of operations and events."""

import asyncio
import contextlib
import json
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Coroutine, Iterator
from typing import Any, Generic

import nats.errors
from nats.aio.msg import Msg
from nats.aio.subscription import Subscription

from teamgraph_contracts.operation import Event, Operation
from teamgraph_core.errors import DeadlineExceeded, TeamgraphError, TooLarge, Unavailable
from teamgraph_runtime import logs
from teamgraph_runtime.bus import ERROR_HEADER, Bus, Envelope, call_id, progress_subject
from teamgraph_runtime.concurrency import ConcurrencyLimiter
from teamgraph_runtime.metrics import Metrics
from teamgraph_runtime.receipts import Receipts
from teamgraph_runtime.routes import Call, ContextT, Listener, Routes

log = logging.getLogger(__name__)

_DRAIN_S = 10.0


class Dispatcher(Generic[ContextT]):
    """Runs each request in a task of its own, because a NATS subscription delivers one message at a time."""

    def __init__(self, bus: Bus, service: str, routes: Routes[ContextT], context: ContextT, metrics: Metrics) -> None:
        self._bus = bus
        self._service = service
        self._routes = routes
        self._context = context
        self._metrics = metrics
        self._work_limiter = ConcurrencyLimiter(running=64, running_per_caller=16, queued_per_caller=240)
        self._wait_limiter = ConcurrencyLimiter(running=2000, running_per_caller=32, queued_per_caller=0)
        self._subscriptions: list[Subscription] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._deadlines: set[asyncio.Timeout] = set()
        self._refusal = ""
        self._receipts = Receipts(bus.streams)
        self._in_progress: Counter[str] = Counter()
        self._call_locks: dict[str, asyncio.Lock] = {}

    async def start(self) -> None:
        # A drain leaves this subscription open, because the calls in progress go on.
        await self._bus.connection.subscribe(progress_subject(self._service), cb=self._confirm_progress)
        # Each operation has a subject, so that during an upgrade a new one goes only to replicas that have it.
        for operation, _ in self._routes.handlers.values():
            subscription = await self._bus.connection.subscribe(operation.subject, self._service, self._receive)
            self._subscriptions.append(subscription)
        for event, listener in self._routes.listeners:
            await self._subscribe_listener(event, listener)
        with contextlib.suppress(nats.errors.Error):
            await self._bus.connection.flush()

    async def drain(self) -> None:
        """Take no more requests, and finish those already taken."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_S):
                if self._bus.connection.is_connected:
                    drains = [each.drain() for each in self._subscriptions]  # type: ignore[no-untyped-call]
                    await asyncio.gather(*drains, return_exceptions=True)
                await asyncio.gather(*self._tasks, return_exceptions=True)

    def refuse(self, reason: str) -> None:
        """Abort and refuse all operations but a restore's, and ignore events. An empty reason resumes service."""
        self._refusal = reason
        while reason and self._deadlines:
            if not (deadline := self._deadlines.pop()).expired():
                deadline.reschedule(0)

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _subscribe_listener(self, event: Event[Any], listener: Listener[ContextT, Any]) -> None:
        async def handle(data: bytes) -> None:
            try:
                await listener(self._context, event.fact.model_validate_json(data))
            except TeamgraphError as error:
                log.warning("%s was not handled: %s", event.name, error)
            except Exception:
                log.exception("%s was not handled", event.name)

        async def receive(message: Msg) -> None:
            if not self._refusal:
                self._spawn(handle(message.data))

        self._subscriptions.append(await self._bus.connection.subscribe(event.subject, cb=receive))

    async def _receive(self, message: Msg) -> None:
        self._spawn(self._answer(message))

    async def _confirm_progress(self, message: Msg) -> None:
        if message.data.decode() in self._in_progress:
            await message.respond(b"")

    async def _answer(self, message: Msg) -> None:
        name, started = message.subject.rpartition(".")[2], time.monotonic()
        try:
            reply, outcome = await self._run(name, Envelope.model_validate_json(message.data)), "ok"
        except Exception as error:
            failure = self._as_teamgraph_error(name, error)
            reply, outcome = json.dumps(failure.to_wire()).encode(), failure.code
        self._metrics.record(name, outcome, time.monotonic() - started)
        with contextlib.suppress(nats.errors.Error):
            headers = None if outcome == "ok" else {ERROR_HEADER: outcome}
            await self._bus.connection.publish(message.reply, reply, headers=headers)

    async def _run(self, name: str, envelope: Envelope) -> bytes:
        logs.request_id.set(envelope.request_id)
        operation, handler = self._routes.handlers[name]
        caller = envelope.caller
        caller.require(operation)
        request = operation.request.parse(envelope.arguments)
        limiter = self._wait_limiter if operation.waits else self._work_limiter
        call = Call(operation, caller, envelope.key)

        async def handle() -> bytes:
            reply: bytes = (await handler(self._context, call, request)).to_json()
            if len(reply) > (limit := self._bus.payload_limit):
                raise TooLarge(f"The reply has {len(reply):,} bytes; the limit is {limit:,}. Ask for less.")
            return reply

        with self._track(call) as call_lock:
            async with self._deadline(operation, envelope.timeout_s), limiter.slot(f"{caller.project}/{caller.name}"):
                if not operation.writes:
                    return await handle()
                if not operation.replays_reply:
                    self._bus.streams.require_free_space()
                    return await handle()
                async with call_lock:
                    return await self._receipts.write_once(call, handle)

    @contextlib.contextmanager
    def _track(self, call: Call) -> Iterator[asyncio.Lock]:
        """Count the call as in progress, and yield the lock that it shares with its retries."""
        id = call_id(call.operation.name, call.key)
        self._in_progress[id] += 1
        try:
            yield self._call_locks.setdefault(id, asyncio.Lock())
        finally:
            self._in_progress[id] -= 1
            if not self._in_progress[id]:
                del self._in_progress[id], self._call_locks[id]

    @contextlib.asynccontextmanager
    async def _deadline(self, operation: Operation[Any, Any], timeout_s: float) -> AsyncIterator[None]:
        if self._refusal and not operation.during_restore:
            raise Unavailable(self._refusal)
        async with asyncio.timeout(timeout_s) as deadline:
            if not operation.during_restore:
                self._deadlines.add(deadline)
            try:
                yield
            finally:
                self._deadlines.discard(deadline)

    def _as_teamgraph_error(self, name: str, error: Exception) -> TeamgraphError:
        if isinstance(error, TeamgraphError):
            return error
        if isinstance(error, nats.errors.Error):
            return Unavailable(f"The bus is not available: {error}.")
        if isinstance(error, TimeoutError):
            return DeadlineExceeded(f"{name} did not finish in time. {self._refusal}".rstrip())
        # The exception's text may hold anything, so it goes to the log and not to the caller.
        log.error("%s failed", name, exc_info=error)
        return TeamgraphError(f"{name} failed. See request {logs.request_id.get()} in the {self._service} log.")
