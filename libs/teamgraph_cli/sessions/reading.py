"""Reads a whole transcript: its turns, and what the hooks would have learned while it went on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

from teamgraph_cli.sessions.finding import Transcript
from teamgraph_cli.sessions.repository import Repository
from teamgraph_core.shell.test_runs import runs_tests
from teamgraph_hook.capture.transcripts import turn_in
from teamgraph_hook.clients.adapter import text_field
from teamgraph_hook.events import Payload, Turn

_EDITS = ("write", "edit", "delete")


@dataclass
class TestRun:
    command: str
    time: datetime
    branch: str
    exit_code: int | None = None


@dataclass
class PastTurn:
    turn: Turn
    time: datetime
    """The turn's own, or else the nearest before it."""
    branch: str
    edited: list[str] = field(default_factory=list)
    """The files that were edited between this turn and the next."""
    test_run: TestRun | None = None
    """The last one between this turn and the next."""


class _Calls:
    """The edits and the last test run since a turn."""

    def __init__(self) -> None:
        self.edits: dict[str, list[str]] = {}
        self.test_run: TestRun | None = None
        self.test_id = ""


def read_past_turns(
    transcript: Transcript, repository: Repository, progress: Callable[[int], None] = lambda _: None
) -> Iterator[PastTurn]:
    """Yield the turns in order, and tell `progress` how many bytes are read. Raises OSError."""
    format, header = transcript.format, transcript.header
    time = _moment(header.started) or datetime.fromtimestamp(transcript.modified, UTC)
    branch, calls = header.branch, _Calls()
    latest: PastTurn | None = None
    with transcript.file.open("rb") as file:
        for row in format.rows(file):
            progress(file.tell())
            time = _moment(text_field(row, "timestamp")) or time
            branch = branch if (stated := format.branch(row)) is None else stated
            if turn := turn_in(format.adapter, row):
                # Gemini CLI writes a reply again whenever one of its tool calls moves on.
                if latest and latest.turn.id != turn.id:
                    yield _with_calls(latest, calls)
                    calls = _Calls()
                latest = PastTurn(turn, time, branch)
            _note_calls(calls, transcript, repository, row, time, branch)
    if latest:
        yield _with_calls(latest, calls)


def _note_calls(
    calls: _Calls, transcript: Transcript, repository: Repository, row: Payload, time: datetime, branch: str
) -> None:
    try:
        made = list(transcript.format.calls(row, transcript.header.folder))
    except (TypeError, ValueError):  # A model may give a tool any arguments. The client then refuses the call.
        made = []
    for id, call in made:
        if paths := [repository.relative(use.path) for use in call.files if use.action in _EDITS]:
            calls.edits[id] = [path for path in paths if path and path != "."]
        elif call.command and runs_tests(call.command):
            calls.test_run, calls.test_id = TestRun(call.command, time, branch), id
    if not (calls.edits or calls.test_run):
        return
    for id, outcome in transcript.format.outcomes(row):
        if outcome.failed:
            calls.edits.pop(id, None)
        if calls.test_run and id == calls.test_id:
            calls.test_run.exit_code = outcome.exit_code


def _with_calls(past: PastTurn, calls: _Calls) -> PastTurn:
    past.edited = list(dict.fromkeys(path for paths in calls.edits.values() for path in paths))
    past.test_run = calls.test_run
    return past


def _moment(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
