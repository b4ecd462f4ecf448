"""Reads the turns in a client's transcript, a file of JSON lines that the client may still be writing."""

import hashlib
import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, NamedTuple

from teamgraph_hook.capture.injected import without_injected
from teamgraph_hook.clients.adapter import Adapter
from teamgraph_hook.events import Payload, Turn

MAX_TURN_CHARACTERS = 200_000
"""A longer turn is a pasted file or log, and only this much of it is kept."""
_BATCH_CHARACTERS = 200_000
_BATCH_TURNS = 200
_MAX_ID_CHARACTERS = 200
_TAIL_BYTES = 1024


class Bookmark(NamedTuple):
    offset: int = 0
    tail: str = ""
    """A digest of the bytes before the offset, which tells a file that grew from one that was rewritten."""


def read_turns(adapter: Adapter, transcript: Path, after: Bookmark) -> Iterator[tuple[list[Turn], Bookmark]]:
    """Yield batches of turns, each with the place where it ends. A rewritten file is read from its start."""
    batch: dict[str, Turn] = {}
    with transcript.open("rb") as file:
        offset = _resume(file, after)
        for row, end in read_rows(file, after):
            offset = end
            if turn := _cleaned(adapter.turn(row)):
                batch[turn.id] = turn
                if len(batch) >= _BATCH_TURNS or sum(len(turn.text) for turn in batch.values()) > _BATCH_CHARACTERS:
                    yield list(batch.values()), bookmark_at(file, offset)
                    batch = {}
        yield list(batch.values()), bookmark_at(file, offset)


def read_rows(file: BinaryIO, after: Bookmark) -> Iterator[tuple[Payload, int]]:
    """Yield each complete row with the offset of its end. A line that is no JSON object is an empty row."""
    offset = _resume(file, after)
    while line := file.readline():
        row = _parse_row(line)
        if row is None and not line.endswith(b"\n"):
            return  # The client is still writing it.
        offset += len(line)
        yield row or {}, offset


def bookmark_at(file: BinaryIO, offset: int) -> Bookmark:
    """Return the bookmark for an offset, and leave the file at that offset."""
    start = file.seek(max(0, offset - _TAIL_BYTES))
    return Bookmark(offset, _digest(file.read(offset - start)))


def fingerprint(turn: Turn) -> str:
    return _digest(f"{turn.id}\n{turn.by_user}\n{turn.text}".encode())


def _cleaned(turn: Turn | None) -> Turn | None:
    if turn is None or not (said := without_injected(turn.text)[:MAX_TURN_CHARACTERS]):
        return None
    # A client that cuts a text in the middle of an emoji leaves half a surrogate pair.
    id, said = (text.encode(errors="replace").decode() for text in (turn.id, said))
    turn = turn._replace(id=id, text=said, time=turn.time if _is_time(turn.time) else None)
    return turn if 0 < len(id) <= _MAX_ID_CHARACTERS else turn._replace(id=fingerprint(turn))


def _is_time(text: str | None) -> bool:
    try:
        return bool(text and datetime.fromisoformat(text))
    except ValueError:
        return False


def _resume(file: BinaryIO, after: Bookmark) -> int:
    """Go to the bookmark, or to the start of a file that was rewritten, and return that offset."""
    return file.seek(after.offset if bookmark_at(file, after.offset) == after else 0)


def _parse_row(line: bytes) -> Payload | None:
    try:
        row = json.loads(line.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]
