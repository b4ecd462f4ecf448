"""Parses a batch of files and has memory store it.

A batch that fails is tried again one file at a time, so that a bad file costs only itself and becomes a dead letter.
An outage is no file's fault, and is raised.
"""

import asyncio
import hashlib
import logging

from tenacity import stop_after_attempt

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import Model
from teamgraph_contracts.operations.indexing import CODE_APPLY, CodeApply, FileVersion, SkippedFile
from teamgraph_core.errors import Busy, DeadlineExceeded, Invalid, TeamgraphError, Unavailable
from teamgraph_ingestion.files.dead_letters import DeadLetterLog
from teamgraph_ingestion.files.reading import SourceFile
from teamgraph_ingestion.parsing.parse import parse_file
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.bus import Bus
from teamgraph_runtime.retries import retry

log = logging.getLogger(__name__)

OUTAGES = (Unavailable, DeadlineExceeded, Busy)
MAX_CRASHES = 2

_CRASHES_KEPT_S = 24 * 3600
_STORE_ATTEMPTS = 3
"""Enough to ride out a restart of memory."""


class Batch(Model):
    project: str
    checkout: str
    overlay: bool
    received: int
    files: list[SourceFile]
    removed: list[str]
    skipped: list[SkippedFile] = []

    @property
    def paths(self) -> list[str]:
        return [*(file.path for file in self.files), *self.removed]


class UnfinishedParses(Model):
    count: int = 0


class Indexer:
    def __init__(self, bus: Bus, dead_letters: DeadLetterLog) -> None:
        self._bus = bus
        self._dead_letters = dead_letters
        self._unfinished = Bucket(bus.streams, "TG_PARSING", UnfinishedParses, ttl_s=_CRASHES_KEPT_S)
        self._parsing = asyncio.Lock()
        self.batches_in_progress = 0

    async def index(self, batch: Batch) -> dict[str, str]:
        """Store a batch, and return the error of each file that failed, by path. Raises one of OUTAGES."""
        errors = {}
        self.batches_in_progress += 1
        try:
            if await self._try_store(batch):
                empty = batch.replace(files=[], removed=[], skipped=[])
                singles = [empty.replace(files=[file]) for file in batch.files]
                singles += [empty.replace(removed=[path]) for path in batch.removed]
                errors = {single.paths[0]: error for single in singles if (error := await self._try_store(single))}
        finally:
            self.batches_in_progress -= 1
        await self._dead_letters.remove(batch.project, set(batch.paths) - errors.keys())
        await self._dead_letters.add(batch.project, errors)
        return errors

    async def _try_store(self, batch: Batch) -> str | None:
        """Parse and store a batch, and return the error if that fails."""
        caller = service_caller(batch.project, batch.checkout)
        try:
            request = CodeApply(
                overlay=batch.overlay,
                received=batch.received,
                files=await self._parse(batch) if batch.files else [],
                removed=batch.removed,
                skipped=batch.skipped,
            )
            stop = stop_after_attempt(_STORE_ATTEMPTS)
            await retry(lambda: self._bus.call(CODE_APPLY, request, caller), on=OUTAGES, pause_s=1, stop=stop)
        except OUTAGES:
            raise
        except TeamgraphError as error:
            return error.message
        except Exception as error:
            log.exception("%s could not be parsed", batch.paths[:3])
            return f"It could not be parsed ({type(error).__name__}). See the ingestion log."
        return None

    async def _parse(self, batch: Batch) -> list[FileVersion]:
        """Parse a batch's files. A grammar can crash the process, so each attempt is first recorded on the bus."""
        key = parse_key(batch)
        async with self._parsing:
            unfinished = await self._unfinished.get(key) or UnfinishedParses()
            if unfinished.count >= MAX_CRASHES:
                raise Invalid(f"Ingestion stopped {MAX_CRASHES} times while parsing it.")
            await self._unfinished.put(key, UnfinishedParses(count=unfinished.count + 1))
            parsing = asyncio.ensure_future(asyncio.to_thread(_parse_files, batch.files))
            # A parse that outlasts the call's deadline stays on record, like one that crashes.
            await asyncio.wait([parsing])
            await self._unfinished.delete(key)
            return parsing.result()


def parse_key(batch: Batch) -> str:
    contents = repr([batch.checkout, *((file.path, file.hash) for file in batch.files)])
    return f"{batch.project}/{hashlib.sha256(contents.encode()).hexdigest()[:24]}"


def service_caller(project: str, checkout: str) -> Caller:
    return Caller.service("ingestion", project).replace(checkout=checkout)


def _parse_files(files: list[SourceFile]) -> list[FileVersion]:
    return [FileVersion(hash=file.hash, parsed=parse_file(file.path, file.text)) for file in files]
