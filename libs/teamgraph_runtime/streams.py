"""JetStream requests that retry through short outages and raise Unavailable after longer ones."""

import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

import nats.errors
from nats.aio.client import Client
from nats.js import api
from nats.js.errors import APIError, NotFoundError
from tenacity import RetryCallState

from teamgraph_core.errors import Unavailable
from teamgraph_runtime.disk import require_free_space
from teamgraph_runtime.retries import retry

T = TypeVar("T")

_REQUEST_TIMEOUT_S = 3.0
# Long enough for a cluster to elect a new leader.
_RETRY_S = 8.0
_DISCONNECTED_RETRY_S = 2.0
_WRONG_LAST_SEQUENCE = (10071, 10164)
_NO_MESSAGE = 10037
_STREAM_EXISTS = 10058


class StoredMessage(NamedTuple):
    sequence: int
    subject: str
    data: bytes


class Streams:
    def __init__(self, connection: Client, replicas: int, folder: Path | None = None) -> None:
        self._connection = connection
        self._ensured: set[str] = set()
        self.replicas = replicas
        self.folder = folder
        self.jetstream = connection.jetstream(timeout=_REQUEST_TIMEOUT_S)

    def require_free_space(self) -> None:
        """Raise DiskFull if the bus keeps its data on this machine, and that disk is full."""
        require_free_space(self.folder)

    async def with_retry(self, request: Callable[[], Awaitable[T]]) -> T:
        """Run a request that is safe to repeat. Raises Unavailable when the bus stays away or refuses it."""
        started = time.monotonic()

        async def attempt() -> T:
            if not self._connection.is_connected:
                raise nats.errors.Error("there is no connection")
            return await request()

        def should_stop(state: RetryCallState) -> bool:
            self.require_free_space()
            limit_s = _RETRY_S if self._connection.is_connected else _DISCONNECTED_RETRY_S
            return time.monotonic() - started > limit_s

        # Every call reads several keys, and setting up tenacity for each would add 0.1 ms.
        try:
            return await attempt()
        except nats.errors.Error:
            self.require_free_space()
        try:
            return await retry(attempt, on=nats.errors.Error, pause_s=0.1, stop=should_stop)
        except nats.errors.Error as error:
            raise Unavailable(f"The bus is not available: {getattr(error, 'description', None) or error}.") from error

    async def ensure(self, name: str, subjects: list[str], **options: Any) -> None:
        """Create a stream on disk unless it exists. `options` are those of nats-py's StreamConfig."""

        async def create() -> None:
            config = api.StreamConfig(name=name, subjects=subjects, num_replicas=self.replicas, **options)
            try:
                await self.jetstream.add_stream(config)
            except APIError as error:
                if error.err_code != _STREAM_EXISTS:
                    raise
                # The count rises when a deployment grows into a cluster. A lower setting never reduces it.
                if ((await self.jetstream.stream_info(name)).config.num_replicas or 1) < self.replicas:
                    await self.jetstream.update_stream(config)

        if name not in self._ensured:
            await self.with_retry(create)
            self._ensured.add(name)

    async def append(
        self, subject: str, data: bytes, *, after: int | None = None, headers: dict[str, str] | None = None
    ) -> int | None:
        """Store a message and return its sequence, or None when the subject's last one is not `after`.

        An acknowledgement can be lost, so None may also mean that this very message was stored.
        """
        self.require_free_space()
        precondition = {} if after is None else {api.Header.EXPECTED_LAST_SUBJECT_SEQUENCE.value: str(after)}

        async def publish() -> int | None:
            try:
                return (await self.jetstream.publish(subject, data, headers=precondition | (headers or {}) or None)).seq
            except APIError as error:
                if error.err_code in _WRONG_LAST_SEQUENCE:
                    return None
                raise

        return await self.with_retry(publish)

    async def last(self, stream: str, subject: str) -> StoredMessage | None:
        return await self._get(lambda: self.jetstream.get_msg(stream, subject=subject))

    async def read(self, stream: str, subject: str, after: int = 0) -> AsyncIterator[StoredMessage]:
        """Yield every message on a subject, which may hold wildcards, from the stream's leader."""

        def next_message() -> Awaitable[api.RawStreamMsg]:
            return self.jetstream.get_msg(stream, seq=after + 1, subject=subject, next=True)

        while message := await self._get(next_message):
            yield message
            after = message.sequence

    async def configs(self) -> list[api.StreamConfig]:
        """Return the configuration of every stream on the bus, sorted by name."""
        streams = await self.with_retry(self.jetstream.streams_info)
        return sorted((stream.config for stream in streams), key=lambda config: config.name or "")

    async def counts(self, stream: str, subject: str = ">") -> dict[str, int]:
        """Return the number of messages on each matching subject that has any. A missing stream has none."""

        async def count() -> dict[str, int]:
            try:
                return (await self.jetstream.stream_info(stream, subject)).state.subjects or {}
            except NotFoundError:
                return {}

        return await self.with_retry(count)

    async def count(self, stream: str, subject: str = ">") -> int:
        return sum((await self.counts(stream, subject)).values())

    async def subjects(self, stream: str) -> list[str]:
        return list(await self.counts(stream))

    async def purge(self, stream: str, subject: str, *, before: int | None = None) -> None:
        await self.with_retry(lambda: self.jetstream.purge_stream(stream, seq=before, subject=subject))

    async def overwrite(self, stream: str, sequence: int) -> None:
        """Delete one message and, unlike `purge`, overwrite its bytes on disk. It may be gone already."""

        async def delete() -> None:
            if await self._get(lambda: self.jetstream.get_msg(stream, seq=sequence)):
                await self.jetstream.delete_msg(stream, sequence)

        await self.with_retry(delete)

    async def _get(self, request: Callable[[], Awaitable[api.RawStreamMsg]]) -> StoredMessage | None:
        async def get() -> StoredMessage | None:
            try:
                message = await request()
            except NotFoundError as error:
                if error.err_code == _NO_MESSAGE:
                    return None
                raise
            return StoredMessage(message.seq or 0, message.subject or "", message.data or b"")

        return await self.with_retry(get)


def subject_token(name: str) -> str:
    """Escape any name as one token of a subject or key. Different names give different tokens."""
    escaped = re.sub(rb"[^A-Za-z0-9_-]", lambda match: b"=%02X" % match[0][0], name.encode())
    return escaped.decode() or "="


def from_subject_token(token: str) -> str:
    """Return the name that `subject_token` escaped."""
    return "" if token == "=" else unquote(token.replace("=", "%"))
