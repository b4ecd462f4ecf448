"""The files that could not be indexed, each with its latest error."""

import hashlib
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

from teamgraph_contracts.operations.indexing import DeadLetter
from teamgraph_runtime.streams import Streams, subject_token

_STREAM = "TG_DEAD_FILES"
_MAX_AGE_S = 7 * 24 * 3600
_MAX_LISTED = 500


class DeadLetterLog:
    """Every method raises Unavailable when the bus is away."""

    def __init__(self, streams: Streams) -> None:
        self._streams = streams

    async def ensure(self) -> None:
        await self._streams.ensure(_STREAM, ["tg.dead.>"], max_msgs_per_subject=1, max_age=_MAX_AGE_S)

    async def add(self, project: str, errors: Mapping[str, str]) -> None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        for path, error in errors.items():
            await self._streams.append(_subject(project, path), DeadLetter(path=path, error=error, time=now).to_json())

    async def remove(self, project: str, paths: Iterable[str]) -> None:
        stored = await self._streams.counts(_STREAM, _subject(project))
        for subject in stored.keys() & {_subject(project, path) for path in paths}:
            await self._streams.purge(_STREAM, subject)

    async def read(self, project: str) -> list[DeadLetter]:
        letters = []
        async for stored in self._streams.read(_STREAM, _subject(project)):
            letters.append(DeadLetter.model_validate_json(stored.data))
            if len(letters) == _MAX_LISTED:
                break
        return letters

    async def count(self) -> int:
        return await self._streams.count(_STREAM)


def _subject(project: str, path: str | None = None) -> str:
    token = "*" if path is None else hashlib.sha256(path.encode()).hexdigest()[:24]
    return f"tg.dead.{subject_token(project)}.{token}"
