"""Spools each of a session's turns once, under the capture mode that held when it was said."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import NotRequired, TypedDict, cast

from teamgraph_core.client.http import Endpoint
from teamgraph_core.errors import Invalid
from teamgraph_core.local.locks import locked
from teamgraph_core.local.state_files import read_state, write_state
from teamgraph_hook.capture.mode import ON, PAUSED, lane_of, session_mode
from teamgraph_hook.capture.spool import Spool
from teamgraph_hook.capture.transcripts import Bookmark, fingerprint, read_turns
from teamgraph_hook.clients import adapter_for
from teamgraph_hook.endpoints import Empty
from teamgraph_hook.events import Turn
from teamgraph_hook.records import SessionRecord
from teamgraph_hook.state import SessionState

COPIED = "copied"
"""Stands for the capture mode of a turn that belongs to another session. It is a stored name."""

_LOCK_WAIT_S = 60.0
MAX_FILES_OF_A_TURN = 200


class Progress(TypedDict, total=False):
    """How far a transcript has been captured. The keys are stored names."""

    stamp: str
    """The transcript's size and time when it was last read."""
    end: tuple[int, str]
    """The `Bookmark` after the last turn that was read."""
    modes: dict[str, str]
    """The capture mode of each turn, by its fingerprint."""
    unreviewed: bool
    """Whether turns were captured for the team since memory last looked for proposals."""


class IngestedTurn(TypedDict):
    id: str
    speaker: str
    text: str
    time: str | None
    final: bool
    files: NotRequired[list[str]]
    branch: NotRequired[str]


class IngestRequest(TypedDict):
    session: str
    turns: list[IngestedTurn]
    lane: str | None


class ReviewedTurn(TypedDict):
    by_user: bool
    text: str


class ProposeRequest(TypedDict):
    session: str
    turns: list[ReviewedTurn]
    partial: NotRequired[bool]


TRANSCRIPT_INGEST = Endpoint("transcript_ingest", IngestRequest, Empty)
KNOWLEDGE_PROPOSE = Endpoint("knowledge_propose", ProposeRequest, Empty)


def capture_new_turns(record: SessionRecord) -> None:
    """Spool the new turns. What was said while capture was paused is skipped for good. Raises OSError or Busy."""
    with _change_progress(record) as progress:
        state = record.load()
        if not (transcript := _transcript(state)) or (stamp := _stamp(transcript)) == progress.get("stamp"):
            return
        mode = session_mode(record.folder, state)
        modes = progress.setdefault("modes", {})
        # A session that is forked from another begins with a copy of its turns.
        elsewhere = {} if modes else _modes_in_any_session(record.folder)
        for turns, end in read_turns(adapter_for(state["client"]), transcript, Bookmark(*progress.get("end", ()))):
            new = {key: turn for turn in turns if (key := fingerprint(turn)) not in modes}
            copies = {key for key, turn in new.items() if _is_copy(turn, elsewhere.get(key), state)}
            if mode != PAUSED and (wanted := [turn for key, turn in new.items() if key not in copies]):
                _spool_turns(record, state, wanted, mode)
                progress["unreviewed"] = mode == ON or progress.get("unreviewed", False)
            modes |= dict.fromkeys(new, mode) | {key: COPIED if elsewhere[key] == ON else PAUSED for key in copies}
            progress["end"] = end
        progress["stamp"] = stamp


def require_turns(record: SessionRecord) -> None:
    """Raise Invalid if a transcript was read and held no turn, so that a client's new format is noticed."""
    progress = _read_progress(record)
    if "stamp" in progress and not progress["modes"]:
        raise Invalid("no turn was found in it. The client may be newer than this version of Teamgraph.")


def request_proposals(record: SessionRecord) -> None:
    """Have memory propose what was decided and not saved. Raises OSError or Busy.

    The whole team sees a proposal, so only the turns that were captured for the team are sent.
    """
    with _change_progress(record) as progress:
        state = record.load()
        if not (transcript := _transcript(state)) or not progress.get("unreviewed"):
            return
        spool = Spool(record.folder, state["identity"])
        for turns, _ in read_turns(adapter_for(state["client"]), transcript, Bookmark()):
            shared = [turn for turn in turns if progress["modes"].get(fingerprint(turn)) == ON]
            if rows := [ReviewedTurn(by_user=turn.by_user, text=turn.text) for turn in shared]:
                request = ProposeRequest(session=record.session, turns=rows)
                spool.add_call("turns", KNOWLEDGE_PROPOSE, request, state.get("root", ""))
        progress["unreviewed"] = False


def forget_session(record: SessionRecord) -> None:
    """Capture nothing more of a session, and remove its waiting jobs from the spools."""
    record.update(forgotten=True)
    capture_new_turns(record)
    with _change_progress(record) as progress:
        progress.update({"modes": dict.fromkeys(progress.get("modes", {}), PAUSED), "unreviewed": False})
    for spool in Spool.all_in(record.folder):
        with locked(spool.lock, _LOCK_WAIT_S):
            spool.forget(record.session)


def turn_modes(record: SessionRecord) -> dict[str, str]:
    """Return the capture mode of each turn that has been read, by its fingerprint."""
    return _read_progress(record).get("modes", {})


def mark_imported(record: SessionRecord, modes: Mapping[str, str]) -> None:
    """Note the modes of imported turns, so that the hooks keep to them if the session is resumed or forked."""
    with _change_progress(record) as progress:
        progress["modes"] = {**progress.get("modes", {}), **modes}


def _read_progress(record: SessionRecord) -> Progress:
    return cast(Progress, read_state(record.progress_file))


@contextmanager
def _change_progress(record: SessionRecord) -> Iterator[Progress]:
    with locked(f"{record.folder}/transcripts.lock", _LOCK_WAIT_S):
        progress = _read_progress(record)
        before = repr(progress)
        try:
            yield progress
        finally:
            if repr(progress) != before:
                write_state(record.progress_file, dict(progress))


def _transcript(state: SessionState) -> Path | None:
    transcript = Path(state.get("transcript", ""))
    return transcript if "identity" in state and transcript.is_file() else None


def _stamp(transcript: Path) -> str:
    status = transcript.stat()
    return f"{status.st_size}@{status.st_mtime_ns}"


def _modes_in_any_session(sessions: str) -> dict[str, str]:
    """Return by its fingerprint whether each turn was captured for the team (ON), or withheld anywhere (PAUSED)."""
    found: dict[str, str] = {}
    for modes in map(turn_modes, SessionRecord.all_in(sessions)):
        for key, mode in modes.items():
            if mode != COPIED and found.get(key) != PAUSED:
                found[key] = ON if mode == ON else PAUSED
    return found


def _is_copy(turn: Turn, mode_elsewhere: str | None, state: SessionState) -> bool:
    """Return whether a turn is another session's. A withheld one always counts as such, to be safe."""
    if mode_elsewhere != ON:
        return mode_elsewhere is not None
    # Without ids of a client's own, the same words said again have the same fingerprint. Only a copy is this old.
    return bool(turn.time and datetime.fromisoformat(turn.time).timestamp() < state.get("tokens_since", 0))


def _spool_turns(record: SessionRecord, state: SessionState, turns: list[Turn], mode: str) -> None:
    agent = state.get("agent") or "assistant"
    rows = [
        IngestedTurn(
            id=turn.id, speaker="user" if turn.by_user else agent, text=turn.text, time=turn.time, final=turn.final
        )
        for turn in turns
    ]
    # The turns of a session that crashed are sent later, when the checkout may be on another branch.
    if "branch" in state:
        rows = [{**row, "branch": state["branch"]} for row in rows]
    # An agent's last words on a job seldom name every file that it changed.
    if not turns[-1].by_user:
        with record.change() as latest:
            rows[-1]["files"] = latest.pop("edited", [])[-MAX_FILES_OF_A_TURN:]
    request = IngestRequest(session=record.session, turns=rows, lane=lane_of(mode))
    spool, root = Spool(record.folder, state["identity"]), state.get("root", "")
    spool.add_call("turns", TRANSCRIPT_INGEST, request, root)
    # A person's correction is proposed at once, because a session may go on for days.
    if mode == ON and (said := [ReviewedTurn(by_user=True, text=turn.text) for turn in turns if turn.by_user]):
        spool.add_call(
            "turns", KNOWLEDGE_PROPOSE, ProposeRequest(session=record.session, turns=said, partial=True), root
        )
