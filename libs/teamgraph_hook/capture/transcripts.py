"""Reads what is new in a client's transcript, and spools the turns in it."""

import json
from collections.abc import Iterator
from pathlib import Path

from teamgraph_core.locks import locked
from teamgraph_hook.capture.mode import PAUSED, PRIVATE, session_mode
from teamgraph_hook.capture.spool import Spool
from teamgraph_hook.clients import adapter_for
from teamgraph_hook.clients.adapter import Adapter
from teamgraph_hook.context import without_injected
from teamgraph_hook.events import Payload, Turn
from teamgraph_hook.records import SessionRecord, State

LONGEST_TURN = 200_000
"""Characters. A longer turn is a pasted file or log, and only this much of it is kept."""
_BATCH_CHARACTERS = 200_000
_BATCH_TURNS = 200
_LOCK_WAIT_S = 60.0


def preserve(record: SessionRecord) -> None:
    """Spool each turn once. What is said while capture is paused is passed over for good."""
    with locked(record.folder / "transcripts.lock", _LOCK_WAIT_S):
        state = record.read()
        if not is_behind(state):
            return
        mode, transcript = session_mode(record.folder, state), Path(state["transcript"])
        size = transcript.stat().st_size
        if mode == PAUSED:
            record.update(offset=size)
            return
        # A client that rewrites its file starts it again; the turns' ids keep them from being stored twice.
        offset = state.get("offset", 0) if state.get("offset", 0) <= size else 0
        for turns, end in _batches(adapter_for(state["client"]), transcript, offset):
            if turns:
                _spool(record, state, turns, mode)
            record.update(offset=end)


def is_behind(state: State) -> bool:
    transcript = Path(state.get("transcript", ""))
    return "identity" in state and transcript.is_file() and transcript.stat().st_size != state.get("offset", 0)


def _spool(record: SessionRecord, state: State, turns: list[Turn], mode: str) -> None:
    agent = state.get("agent") or "assistant"
    rows: list[Payload] = [
        {"id": turn.id, "speaker": "user" if turn.by_user else agent, "text": turn.text, "time": turn.time or None}
        for turn in turns
    ]
    arguments = {"session": record.session, "turns": rows, "lane": PRIVATE if mode == PRIVATE else None}
    Spool(record.folder, state["identity"]).add_call(record.session, "transcript_ingest", arguments)


def _batches(adapter: Adapter, transcript: Path, offset: int) -> Iterator[tuple[list[Turn], int]]:
    """Turns, each batch with the offset that it ends at."""
    batch: dict[str, Turn] = {}
    with transcript.open("rb") as file:
        file.seek(offset)
        for line in file:
            row = _row(line)
            if row is None and not line.endswith(b"\n"):
                break  # The client is still writing it.
            if (turn := adapter.turn(row or {})) and (said := without_injected(turn.text)[:LONGEST_TURN]):
                turn = turn._replace(id=turn.id or f"at-{offset}", text=said.encode(errors="replace").decode())
                batch[turn.id] = turn
            offset += len(line)
            if len(batch) >= _BATCH_TURNS or sum(len(turn.text) for turn in batch.values()) > _BATCH_CHARACTERS:
                yield list(batch.values()), offset
                batch = {}
    yield list(batch.values()), offset


def _row(line: bytes) -> Payload | None:
    try:
        row = json.loads(line)
    except ValueError:
        return None
    return row if isinstance(row, dict) else None
