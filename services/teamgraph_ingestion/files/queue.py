"""The work queue of file batches, and the list of files that could not be indexed."""

import asyncio
import hashlib
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from weakref import WeakValueDictionary

from nats.js import JetStreamContext, api

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import Model
from teamgraph_contracts.operations.indexing import DeadLetter
from teamgraph_core.errors import TooLarge
from teamgraph_runtime.bus import Bus
from teamgraph_runtime.streams import subject_token

QUEUE = "TG_FILES"
DEAD_LETTERS = "TG_DEAD_FILES"
ACK_WAIT_S = 6.0
"""How soon a dead worker's batch goes to another. A living one says every third of this that it is still at work."""

_WORKERS = "ingestion"
_DEAD_LETTER_AGE_S = 7 * 24 * 3600
_LISTED_LETTERS = 500


class QueuedFile(Model):
    path: str
    hash: str
    text: str


class Batch(Model):
    project: str
    checkout: str
    overlay: bool
    received: int
    files: list[QueuedFile]
    removed: list[str]

    @property
    def paths(self) -> list[str]:
        return [*(file.path for file in self.files), *self.removed]

    @property
    def caller(self) -> Caller:
        return Caller.service("ingestion", self.project).replace(checkout=self.checkout)


def queue_subject(project: str, checkout: str | None = None) -> str:
    return f"tg.files.{subject_token(project)}.{'*' if checkout is None else subject_token(checkout)}"


class FileQueue:
    """Every method raises Unavailable when the bus is away."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._streams = bus.streams
        self._watches: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()

    async def prepare(self) -> None:
        await self._streams.ensure(QUEUE, ["tg.files.>"], retention=api.RetentionPolicy.WORK_QUEUE)
        await self._streams.ensure(DEAD_LETTERS, ["tg.dead.>"], max_msgs_per_subject=1, max_age=_DEAD_LETTER_AGE_S)

    async def add(self, batch: Batch, key: str) -> None:
        """Raises TooLarge."""
        subject, data = queue_subject(batch.project, batch.checkout), batch.to_json()
        if len(data) > self._bus.payload_limit:
            raise TooLarge(f"The batch has {len(data):,} bytes; the limit is {self._bus.payload_limit:,}. Split it.")
        await self._streams.append(subject, data, headers={api.Header.MSG_ID.value: _digest(f"{subject} {key}")})

    async def subscribe(self) -> JetStreamContext.PullSubscription:
        config = api.ConsumerConfig(ack_wait=ACK_WAIT_S)
        return await self._streams.with_retry(
            lambda: self._streams.jetstream.pull_subscribe("tg.files.>", _WORKERS, QUEUE, config)
        )

    async def waiting(self, subject: str = ">") -> int:
        return sum((await self._counts(QUEUE, subject)).values())

    def next_done(self, subject: str) -> asyncio.Event:
        """Set when a batch of that subject next leaves the queue."""
        return self._watches.setdefault(subject, asyncio.Event())

    def note_done(self, subject: str) -> None:
        if event := self._watches.pop(subject, None):
            event.set()

    async def bury(self, project: str, errors: Mapping[str, str]) -> None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        for path, error in errors.items():
            await self._streams.append(_letter(project, path), DeadLetter(path=path, error=error, time=now).to_json())

    async def clear(self, project: str, paths: Iterable[str]) -> None:
        """Forget earlier failures of files that have now been indexed."""
        if buried := await self._counts(DEAD_LETTERS, _letter(project)):
            for subject in buried.keys() & {_letter(project, path) for path in paths}:
                await self._streams.purge(DEAD_LETTERS, subject)

    async def dead_letters(self, project: str) -> list[DeadLetter]:
        letters = []
        async for stored in self._streams.read(DEAD_LETTERS, _letter(project)):
            letters.append(DeadLetter.model_validate_json(stored.data))
            if len(letters) == _LISTED_LETTERS:
                break
        return letters

    async def dead_count(self) -> int:
        info = await self._streams.with_retry(lambda: self._streams.jetstream.stream_info(DEAD_LETTERS))
        return info.state.messages

    async def _counts(self, stream: str, subject: str) -> dict[str, int]:
        info = await self._streams.with_retry(lambda: self._streams.jetstream.stream_info(stream, subject))
        return info.state.subjects or {}


def _letter(project: str, path: str | None = None) -> str:
    return f"tg.dead.{subject_token(project)}.{'*' if path is None else _digest(path)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
