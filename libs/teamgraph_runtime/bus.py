"""The connection to NATS, and the calling side of operations and events."""

import asyncio
import contextlib
import json
import logging
import secrets
import ssl
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg
from pydantic import Field, SecretStr
from tenacity import stop_after_delay

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import Model
from teamgraph_contracts.operation import Event, Operation, PayloadT, ReplyT, RequestT
from teamgraph_core.errors import DeadlineExceeded, TooLarge, Unavailable, error_from_wire
from teamgraph_runtime import logs
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.retries import retry
from teamgraph_runtime.settings import Settings
from teamgraph_runtime.streams import Streams
from teamgraph_runtime.tasks import cancel

log = logging.getLogger(__name__)

ERROR_HEADER = "Teamgraph-Error"
BUS_FORMAT_VERSION = 1

_PAYLOAD_LIMIT = 7 * 2**20
# The server counts headers against its limit and the client does not, and one message over it closes the connection.
_HEADER_BYTES = 4096
_RESTART_WAIT_S = 4.0
_CHECK_EVERY_S = 3.5


class BusSettings(Settings):
    nats_url: str = "nats://127.0.0.1:4222"
    """The bus. Separate the nodes of a cluster with commas."""
    nats_token: SecretStr | None = None
    """The bus's token."""
    nats_ca: Path | None = None
    """The certificate authority of a bus with TLS, when the system does not trust it."""
    nats_replicas: int = Field(1, ge=1, le=5)
    """Copies of every stream: 1 on one server, 3 on a cluster."""
    nats_folder: Path | None = None
    """The bus's data, if it is on this machine. Writes are refused while that disk is full. `up` sets it."""


class Envelope(Model):
    caller: Caller
    request_id: str
    key: str
    timeout_s: float
    arguments: dict[str, Any]


def progress_subject(service: str) -> str:
    """Return the subject on which a service's replicas are asked whether they are working on a call."""
    return f"tg.in_progress.{service}"


def call_id(operation_name: str, key: str) -> str:
    return f"{operation_name}/{key}"


class _Deployment(Model):
    id: str
    format: int = BUS_FORMAT_VERSION


class Bus:
    def __init__(self, connection: Client, settings: BusSettings) -> None:
        self.connection = connection
        self.streams = Streams(connection, settings.nats_replicas, settings.nats_folder)

    @property
    def payload_limit(self) -> int:
        return min(_PAYLOAD_LIMIT, self.connection.max_payload - _HEADER_BYTES)

    async def deployment_id(self) -> str:
        """Return the bus's permanent random id, to which a graph store binds itself."""
        return (await self._deployment()).id

    async def format_version(self) -> int:
        return (await self._deployment()).format

    async def call(
        self, operation: Operation[RequestT, ReplyT], request: RequestT, caller: Caller, *, key: str = ""
    ) -> ReplyT:
        """Call an operation. Raises its handler's TeamgraphError, or Unavailable or DeadlineExceeded."""
        return operation.reply.model_validate_json(await self.forward(operation, request.arguments(), caller, key=key))

    async def forward(
        self, operation: Operation[Any, Any], arguments: dict[str, Any], caller: Caller, *, key: str = ""
    ) -> bytes:
        """Call an operation and return its reply as JSON. If the service restarts, resend under the same key."""
        envelope = Envelope(
            caller=caller,
            request_id=logs.request_id.get() or secrets.token_hex(6),
            key=key or secrets.token_hex(12),
            timeout_s=operation.timeout_s,
            arguments=arguments,
        )
        reply = await self._request(operation, envelope)
        if reply.headers and ERROR_HEADER in reply.headers:
            raise error_from_wire(**json.loads(reply.data)["error"])
        return reply.data

    async def publish(self, event: Event[PayloadT], payload: PayloadT) -> None:
        with contextlib.suppress(nats.errors.Error):
            await self.connection.publish(event.subject, payload.to_json())

    async def _request(self, operation: Operation[Any, Any], envelope: Envelope) -> Msg:
        """Send a call, and send it again only when no replica is working on it. The first reply counts."""
        deadline = time.monotonic() + operation.timeout_s
        if operation.waits:
            return await self._send(operation, envelope, deadline)
        attempts = [asyncio.create_task(self._send(operation, envelope, deadline))]
        check: asyncio.Task[bool] | None = None
        try:
            while True:
                done, _ = await asyncio.wait(attempts, timeout=_CHECK_EVERY_S, return_when=asyncio.FIRST_COMPLETED)
                if done:
                    return done.pop().result()
                if check is None or await check:
                    check = asyncio.create_task(self._is_in_progress(operation, envelope.key))
                else:
                    # A replica that dies takes its requests with it. One that only stalled may still answer first.
                    attempts.append(asyncio.create_task(self._send(operation, envelope, deadline)))
                    check = None
        finally:
            await cancel(*attempts, *([check] if check else []))

    async def _is_in_progress(self, operation: Operation[Any, Any], key: str) -> bool:
        payload = call_id(operation.name, key).encode()
        try:
            await self.connection.request(progress_subject(operation.service), payload, timeout=_CHECK_EVERY_S)
        except nats.errors.Error:
            return False
        return True

    async def _send(self, operation: Operation[Any, Any], envelope: Envelope, deadline: float) -> Msg:
        async def attempt() -> Msg:
            if (left_s := deadline - time.monotonic()) > 0:
                payload = envelope.replace(timeout_s=left_s).to_json()
                if len(payload) > self.payload_limit:
                    raise TooLarge(f"The request has {len(payload):,} bytes; the limit is {self.payload_limit:,}.")
                with contextlib.suppress(nats.errors.TimeoutError):
                    return await self.connection.request(operation.subject, payload, timeout=left_s)
            raise DeadlineExceeded(f"The {operation.service} service did not answer within {operation.timeout_s:g} s.")

        # The wait for a restart counts from the first failure, which comes late if the bus held the request meanwhile.
        with contextlib.suppress(nats.errors.Error):
            return await attempt()
        try:
            return await retry(attempt, on=nats.errors.Error, pause_s=0.1, stop=stop_after_delay(_RESTART_WAIT_S))
        except nats.errors.Error as error:
            message = f"The {operation.service} service is not running. `teamgraph status` shows why."
            raise Unavailable(message) from error

    async def _deployment(self) -> _Deployment:
        bucket = Bucket(self.streams, "TG_DEPLOYMENT", _Deployment)
        return await bucket.change("deployment", lambda known: known or _Deployment(id=secrets.token_hex(12)))


@contextlib.asynccontextmanager
async def connect(name: str, settings: BusSettings | None = None) -> AsyncIterator[Bus]:
    """Connect to the bus. This waits without limit, so a short-lived command needs a timeout around it."""
    settings = settings or BusSettings.load()
    connection = Client()
    last_error = ""

    async def log_once(error: Exception) -> None:
        nonlocal last_error
        if repr(error) != last_error:
            last_error = repr(error)
            log.warning("bus: %s", str(error) or type(error).__name__)

    await connection.connect(
        [url.strip() for url in settings.nats_url.split(",")],
        name=name,
        token=settings.nats_token.get_secret_value() if settings.nats_token else None,
        tls=ssl.create_default_context(cafile=settings.nats_ca) if settings.nats_ca else None,
        error_cb=log_once,
        max_reconnect_attempts=-1,
        reconnect_time_wait=0.25,  # type: ignore[arg-type]
        ping_interval=5,
        max_outstanding_pings=3,
        pending_size=4 * _PAYLOAD_LIMIT,
    )
    try:
        yield Bus(connection, settings)
    finally:
        with contextlib.suppress(nats.errors.Error, OSError):
            if connection.is_connected:
                await connection.flush(timeout=2)
        with contextlib.suppress(nats.errors.Error, OSError, RuntimeError):
            await connection.close()
