"""Snapshots of a project's state, which let the log before them be dropped."""

import asyncio
import secrets
import zlib

import tenacity

from teamgraph_broker.log.state import State
from teamgraph_contracts.models import Model
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.streams import Streams, subject_token

_STREAM = "TG_SNAPSHOTS"
_PART_BYTES = 512 * 1024


class _Manifest(Model):
    """Names a snapshot's parts. It is written after them, so a snapshot is never seen half-stored."""

    id: str
    sequence: int
    parts: int


class Snapshots:
    def __init__(self, streams: Streams) -> None:
        self._streams = streams
        self._latest = Bucket(streams, "TG_LATEST_SNAPSHOT", _Manifest)

    async def save(self, project: str, state: State) -> int:
        """Store the state as it is at the call, unless a later one is stored, and return its sequence."""
        sequence, content = state.sequence, state.model_dump_json().encode()
        compressed = await asyncio.to_thread(zlib.compress, content, 1)
        parts = [compressed[start : start + _PART_BYTES] for start in range(0, len(compressed), _PART_BYTES)]
        new = _Manifest(id=secrets.token_hex(8), sequence=sequence, parts=len(parts))
        await self._streams.ensure(_STREAM, ["tg.snapshot.>"], max_msgs_per_subject=1)
        for number, part in enumerate(parts):
            await self._streams.append(_subject(project, new.id, number), part)
        earlier = await self._latest.get(project)
        kept = await self._latest.change(project, lambda known: known if known and known.sequence >= sequence else new)
        if dropped := (earlier if kept == new else new):
            await self._streams.purge(_STREAM, _subject(project, dropped.id, "*"))
        return sequence

    # Another replica may replace the snapshot while it is read.
    @tenacity.retry(
        retry=tenacity.retry_if_result(lambda state: state is None),
        stop=tenacity.stop_after_attempt(2),
        retry_error_callback=lambda _: None,
    )
    async def load(self, project: str) -> State | None:
        latest = await self._latest.get(project)
        if latest is None:
            return None
        parts = [await self._streams.last(_STREAM, _subject(project, latest.id, n)) for n in range(latest.parts)]
        if None in parts:
            return None
        return State.model_validate_json(zlib.decompress(b"".join(part.data for part in parts if part)))


def _subject(project: str, snapshot: str, part: int | str) -> str:
    return f"tg.snapshot.{subject_token(project)}.{snapshot}.{part}"
