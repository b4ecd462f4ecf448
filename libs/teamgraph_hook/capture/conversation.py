"""What becomes of a session's turns: each is spooled once, under the mode that held when it was said."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from teamgraph_core.errors import Invalid
from teamgraph_core.local.locks import locked
from teamgraph_core.local.state_files import read_state, write_state
from teamgraph_hook.capture.mode import ON, PAUSED, lane_of, session_mode
from teamgraph_hook.capture.spool import Spool
from teamgraph_hook.capture.transcripts import Bookmark, fingerprint, read_turns
from teamgraph_hook.clients import adapter_for
from teamgraph_hook.events import Payload, Turn
from teamgraph_hook.records import SessionRecord, State

_LOCK_WAIT_S = 60.0
_FILES_OF_A_TURN = 200


def preserve(record: SessionRecord) -> None:
    """Spool what is new. What was said while capture was paused is passed over for good. Raises OSError or Busy."""
    with _progress(record) as progress:
        state = record.read()
        if not (transcript := _transcript(state)) or (stamp := _stamp(transcript)) == progress.get("stamp"):
            return
        mode = session_mode(record.folder, state)
        modes = progress.setdefault("modes", {})
        # A session that is forked from another begins with a copy of its turns.
        withheld = set() if modes else _withheld_elsewhere(record)
        for turns, end in read_turns(adapter_for(state["client"]), transcript, Bookmark(*progress.get("end", ()))):
            new = {mark: turn for turn in turns if (mark := fingerprint(turn)) not in modes}
            if mode != PAUSED and (wanted := [turn for mark, turn in new.items() if mark not in withheld]):
                _spool(record, state, wanted, mode)
                progress["unreviewed"] = mode == ON or progress.get("unreviewed", False)
            modes |= {mark: PAUSED if mark in withheld else mode for mark in new}
            progress["end"] = end
        progress["stamp"] = stamp


def require_turns(record: SessionRecord) -> None:
    """For a session that has had a turn. Raises Invalid, so that a client's new format does not go unnoticed."""
    progress = read_state(record.progress_file)
    if "stamp" in progress and not progress["modes"]:
        raise Invalid("no turn was found in it. The client may be newer than this version of Teamgraph.")


def review(record: SessionRecord) -> None:
    """The safety net: have memory propose what was decided and not saved. Raises OSError or Busy.

    The whole team sees a proposal, so only the turns that were captured for the team are offered.
    """
    with _progress(record) as progress:
        state = record.read()
        if not (transcript := _transcript(state)) or not progress.get("unreviewed"):
            return
        for turns, _ in read_turns(adapter_for(state["client"]), transcript, Bookmark()):
            shared = [turn for turn in turns if progress["modes"].get(fingerprint(turn)) == ON]
            if said := [{"by_user": turn.by_user, "text": turn.text} for turn in shared]:
                spool = Spool(record.folder, state["identity"])
                proposed = {"session": record.session, "turns": said}
                spool.add_call("turns", "knowledge_propose", proposed, state.get("root", ""))
        progress["unreviewed"] = False


def withhold(record: SessionRecord) -> None:
    """Capture nothing more of a session, and take what waits of it out of the spool."""
    record.update(forgotten=True)
    preserve(record)
    with _progress(record) as progress:
        progress |= {"modes": dict.fromkeys(progress.get("modes", {}), PAUSED), "unreviewed": False}
    for spool in Spool.all_in(record.folder):
        with locked(spool.lock, _LOCK_WAIT_S):
            spool.forget(record.session)


@contextmanager
def _progress(record: SessionRecord) -> Iterator[State]:
    with locked(f"{record.folder}/transcripts.lock", _LOCK_WAIT_S):
        progress = read_state(record.progress_file)
        before = repr(progress)
        try:
            yield progress
        finally:
            if repr(progress) != before:
                write_state(record.progress_file, progress)


def _transcript(state: State) -> Path | None:
    transcript = Path(state.get("transcript", ""))
    return transcript if "identity" in state and transcript.is_file() else None


def _stamp(transcript: Path) -> str:
    status = transcript.stat()
    return f"{status.st_size}@{status.st_mtime_ns}"


def _withheld_elsewhere(record: SessionRecord) -> set[str]:
    others = (read_state(other.progress_file).get("modes", {}) for other in SessionRecord.all_in(record.folder))
    return {mark for modes in others for mark, mode in modes.items() if mode != ON}


def _spool(record: SessionRecord, state: State, turns: list[Turn], mode: str) -> None:
    agent = state.get("agent") or "assistant"
    rows: list[Payload] = [
        {"id": turn.id, "speaker": "user" if turn.by_user else agent, "text": turn.text, "time": turn.time}
        for turn in turns
    ]
    # An agent's last words on a job seldom name every file that it changed.
    if not turns[-1].by_user:
        with record.change() as latest:
            rows[-1]["files"] = latest.pop("edited", [])[-_FILES_OF_A_TURN:]
    arguments = {"session": record.session, "turns": rows, "lane": lane_of(mode)}
    Spool(record.folder, state["identity"]).add_call("turns", "transcript_ingest", arguments, state.get("root", ""))
