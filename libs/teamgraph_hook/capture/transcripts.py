"""Reads the turns in a client's transcript, a file of JSON lines that the client may still be writing."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, NamedTuple

from teamgraph_hook.capture.rows import document_rows, line_rows
from teamgraph_hook.clients.adapter import Adapter
from teamgraph_hook.events import Payload, Turn
from teamgraph_hook.injected import without_injected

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
        line_start = offset = _resume(file, after)
        for row, end in read_rows(adapter, file, after):
            if turn := turn_in(adapter, row):
                if is_full([each.text for each in batch.values()]):
                    yield list(batch.values()), bookmark_at(file, line_start if end == offset else offset)
                    batch = {}
                batch[turn.id] = turn
            if end != offset:  # A line may hold several rows, and no bookmark can lie between them.
                line_start, offset = offset, end
        yield list(batch.values()), bookmark_at(file, offset)


def is_full(texts: Sequence[str]) -> bool:
    """Return whether the turns with these texts are enough for one request."""
    return len(texts) >= _BATCH_TURNS or sum(map(len, texts)) > _BATCH_CHARACTERS


def read_rows(adapter: Adapter, file: BinaryIO, after: Bookmark) -> Iterator[tuple[Payload, int]]:
    """Yield each complete row with the offset from which to read on."""
    _resume(file, after)
    # A client that keeps one JSON document writes all of it anew each time.
    rows = ((row, 0) for row in document_rows(file)) if file.name.endswith(".json") else line_rows(file)
    for row, end in rows:
        for each in adapter.unpack(row):
            yield each, end


def turn_in(adapter: Adapter, row: Payload) -> Turn | None:
    """Return what was said in a row, without what a program added, and with an id that every reading gives it."""
    if (turn := adapter.turn(row)) is None:
        return None
    said = adapter.typed(turn.text) if turn.by_user else without_injected(turn.text)
    if not said:
        return None
    # A client that cuts a text in the middle of an emoji leaves half a surrogate pair.
    id, said = (text.encode(errors="replace").decode() for text in (turn.id, said[:MAX_TURN_CHARACTERS]))
    turn = turn._replace(id=id, text=said, time=turn.time if _is_time(turn.time) else None)
    if 0 < len(id) <= _MAX_ID_CHARACTERS:
        return turn
    # The time tells apart the same words said twice.
    return turn._replace(id=fingerprint(turn._replace(id=id or turn.time or "")))


def bookmark_at(file: BinaryIO, offset: int) -> Bookmark:
    """Return the bookmark for an offset. The file's position does not change."""
    start = max(0, offset - _TAIL_BYTES)
    return Bookmark(offset, _digest(os.pread(file.fileno(), offset - start, start)))


def fingerprint(turn: Turn) -> str:
    return _digest(f"{turn.id}\n{turn.by_user}\n{turn.text}".encode())


def _is_time(text: str | None) -> bool:
    try:
        return bool(text and datetime.fromisoformat(text))
    except ValueError:
        return False


def _resume(file: BinaryIO, after: Bookmark) -> int:
    """Go to the bookmark, or to the start of a file that was rewritten, and return that offset."""
    return file.seek(after.offset if bookmark_at(file, after.offset) == after else 0)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]
