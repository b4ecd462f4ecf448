"""Sends one transcript's turns to memory, redacted and in batches."""

from teamgraph_cli.connection import Connection
from teamgraph_cli.sessions.reading import PastTurn, TestRun
from teamgraph_contracts.operations.activity import ACTIVITY_RECORD, ActivityRecord
from teamgraph_contracts.operations.conversations import TRANSCRIPT_INGEST, TranscriptIngest, Turn
from teamgraph_core.redaction import redact
from teamgraph_hook.activity import MAX_COMMAND_CHARACTERS
from teamgraph_hook.capture.conversation import MAX_FILES_OF_A_TURN
from teamgraph_hook.capture.transcripts import is_full

_MAX_BRANCH_CHARACTERS = 250


class Sender:
    """Its methods raise the deployment's errors."""

    def __init__(self, connection: Connection, session: str, client: str, lane: str) -> None:
        self._connection = connection
        self._session = session
        self._client = client
        self._lane = lane
        self._batch: dict[str, Turn] = {}
        self._test_run: TestRun | None = None

    def add(self, past: PastTurn) -> None:
        if is_full([each.text for each in self._batch.values()]):
            self._send()
        turn = past.turn
        self._test_run = past.test_run or self._test_run
        self._batch[turn.id] = Turn(
            id=turn.id,
            speaker="user" if turn.by_user else self._client,
            text=redact(turn.text),
            time=past.time.isoformat(),
            files=past.edited[-MAX_FILES_OF_A_TURN:],
            branch=_valid(past.branch[:_MAX_BRANCH_CHARACTERS]),
            final=turn.final,
        )

    def finish(self) -> None:
        self._send()
        if run := self._test_run:
            request = ActivityRecord(
                session=self._session,
                lane=self._lane,
                commands=[redact(_valid(run.command))[:MAX_COMMAND_CHARACTERS]],
                exit_code=run.exit_code,
                time=run.time.isoformat(),
                branch=_valid(run.branch[:_MAX_BRANCH_CHARACTERS]),
            )
            self._connection.call(ACTIVITY_RECORD, request)

    def _send(self) -> None:
        if turns := list(self._batch.values()):
            self._connection.call(
                TRANSCRIPT_INGEST, TranscriptIngest(session=self._session, lane=self._lane, turns=turns)
            )
        self._batch = {}


def _valid(text: str) -> str:
    """Replace half a surrogate pair, which JSON can hold and UTF-8 cannot."""
    return text.encode(errors="replace").decode()
