"""Decides which sessions and turns are imported, and into which lane."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from teamgraph_cli.connection import Connection
from teamgraph_cli.sessions.copies import Copies
from teamgraph_cli.sessions.finding import MAX_SESSION_CHARACTERS, Transcript, find_transcripts, not_read
from teamgraph_cli.sessions.reading import PastTurn, read_past_turns
from teamgraph_cli.sessions.repository import Repository
from teamgraph_cli.sessions.sending import Sender
from teamgraph_contracts.operations.conversations import (
    MAX_ASKED_SESSIONS,
    TRANSCRIPT_STATUS,
    SessionStatus,
    TranscriptStatus,
)
from teamgraph_contracts.policy.lanes import SHARED
from teamgraph_core.client.credentials import project_id, server_url
from teamgraph_core.errors import Invalid, TooLarge
from teamgraph_core.excerpts import one_line
from teamgraph_core.redaction import redact
from teamgraph_hook.capture.conversation import COPIED, mark_imported, turn_modes
from teamgraph_hook.capture.mode import ON, PAUSED, PRIVATE, project_mode
from teamgraph_hook.capture.private_import import note_private_import
from teamgraph_hook.capture.transcripts import fingerprint
from teamgraph_hook.records import SessionRecord, sessions_folder

Result = Literal["imported", "unchanged", "captured", "forgotten", "shared", "empty", "failed"]
"""`shared` is for a session that a private import leaves alone, because the team has it already."""
Progress = Callable[[int, int], None]
"""Is told how many bytes have been read, and of how many."""

_PROMPT_CHARACTERS = 60


@dataclass
class SessionReport:
    session: str
    client: str
    result: Result
    private: bool = False
    turns: int = 0
    """Those that are new."""
    started: datetime | None = None
    branch: str = ""
    prompt: str = ""
    """How the first new prompt begins."""


class SessionImport:
    """Creating one finds the repository's transcripts, and asks memory which of their sessions it knows."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._repository = Repository(connection.checkout)
        self._folder = sessions_folder(server_url(), project_id(connection.checkout))
        found = find_transcripts(self._repository)
        self._transcripts, self.problems = found.transcripts, found.problems
        self._records = SessionRecord.all_in(self._folder) if self._transcripts else []
        self._statuses = self._find_statuses()
        self.mode = project_mode(self._folder)

    @property
    def unknown_sessions(self) -> int:
        """The number of sessions that neither the hooks nor an import have read."""
        read = {*self._statuses, *(record.session for record in self._records)}
        return len({each.header.session for each in self._transcripts} - read)

    def run(self, *, private: bool, dry_run: bool, progress: Progress) -> list[SessionReport]:
        """Import what is new, and return a report for each session. Raises a TeamgraphError during an outage."""
        if self.mode == PAUSED and not dry_run:
            raise Invalid("Capture is paused here. Run `teamgraph capture on` or `teamgraph capture private` first.")
        private = private or self.mode == PRIVATE
        copies, withheld = Copies([each.header for each in self._transcripts]), self._withheld()
        done, total = 0, sum(each.size for each in self._transcripts)
        reports: dict[str, SessionReport] = {}
        # A turn belongs to the first session that has it, so those that memory knows go first.
        for transcript in sorted(self._transcripts, key=lambda each: each.header.session not in self._statuses):
            session = transcript.header.session
            report = reports.setdefault(session, self._new_report(transcript, private))

            def show(read: int, before: int = done) -> None:
                progress(min(before + read, total), total)

            try:
                self._read(transcript, report, copies, withheld, show, dry_run=dry_run)
            except (OSError, Invalid, TooLarge) as error:
                self.problems.append(not_read(transcript.file, error))
                report.result = "failed"
            done += transcript.size
        return list(reports.values())

    def _find_statuses(self) -> dict[str, SessionStatus]:
        names = list({*(each.header.session for each in self._transcripts), *(each.session for each in self._records)})
        names = [name for name in names if 0 < len(name) <= MAX_SESSION_CHARACTERS]
        statuses: dict[str, SessionStatus] = {}
        for start in range(0, len(names), MAX_ASKED_SESSIONS):
            request = TranscriptStatus(sessions=names[start : start + MAX_ASKED_SESSIONS])
            statuses |= self._connection.call(TRANSCRIPT_STATUS, request).sessions
        # A session that the hooks saw is theirs, even if they stored nothing: only they know its modes and its lane.
        for record in self._records:
            state = record.load()
            if state.get("forgotten") or statuses.get(record.session) == "forgotten":
                statuses[record.session] = "forgotten"
            elif "identity" in state or state.get("capture") == PAUSED:
                statuses[record.session] = "captured"
            elif state.get("capture") == PRIVATE and statuses.get(record.session) == "shared":
                statuses[record.session] = "private"
        return statuses

    def _withheld(self) -> set[str]:
        """Return the fingerprints of the turns that are kept from the team. Their transcripts may be gone."""
        known = (record for record in self._records if record.session in self._statuses)
        return {
            key
            for record in known
            for key, mode in turn_modes(record).items()
            if mode in (PRIVATE, PAUSED) or self._statuses[record.session] == "forgotten"
        }

    def _new_report(self, transcript: Transcript, private: bool) -> SessionReport:
        status = self._statuses.get(transcript.header.session)
        report = SessionReport(transcript.header.session, transcript.format.adapter.name, "empty")
        if status in ("captured", "forgotten") or (status == "shared" and private):
            report.result = status
        # What is added to a private session stays private.
        report.private = status == "private" or (private and status is None)
        return report

    def _read(
        self,
        transcript: Transcript,
        report: SessionReport,
        copies: Copies,
        withheld: set[str],
        progress: Callable[[int], None],
        *,
        dry_run: bool,
    ) -> None:
        turns = read_past_turns(transcript, self._repository, progress)
        if report.result in ("captured", "forgotten", "shared"):
            for past in turns:
                copies.add(transcript.header, past.turn)
            return
        record, mode = SessionRecord(self._folder, report.session), PRIVATE if report.private else ON
        # What this machine once sent counts only while memory still has the session.
        sent = turn_modes(record) if report.session in self._statuses else {}
        sender = Sender(self._connection, report.session, report.client, PRIVATE if report.private else SHARED)
        modes: dict[str, str] = {}
        if not dry_run:
            _keep_record(record, transcript, mode)
        for past in turns:
            key = fingerprint(past.turn)
            report.result = "unchanged" if report.result == "empty" else report.result
            if sent.get(key) == COPIED or copies.add(transcript.header, past.turn) or key in withheld:
                modes.setdefault(key, sent.get(key, COPIED))
            elif key not in sent:
                modes[key] = mode
                _count(report, past)
                if not dry_run:
                    sender.add(past)
        if not dry_run:
            sender.finish()
            mark_imported(record, modes)


def _count(report: SessionReport, past: PastTurn) -> None:
    report.result, report.turns = "imported", report.turns + 1
    report.started, report.branch = report.started or past.time, past.branch
    if past.turn.by_user and not report.prompt:
        words = one_line(redact(past.turn.text))
        report.prompt = words if len(words) <= _PROMPT_CHARACTERS else f"{words[: _PROMPT_CHARACTERS - 1]}…"


def _keep_record(record: SessionRecord, transcript: Transcript, mode: str) -> None:
    """Let `teamgraph capture` find the session, and keep a private one private if it is resumed."""
    record.update(client=transcript.format.adapter.name, transcript=str(transcript.file), imported=transcript.modified)
    if mode == PRIVATE:
        record.update(capture=PRIVATE)
        note_private_import()
