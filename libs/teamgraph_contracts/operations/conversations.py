"""The operations that store and forget a session's turns."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from teamgraph_contracts.models import Model, Request
from teamgraph_contracts.operation import Access, Operation
from teamgraph_contracts.timestamps import Timestamp

Key = Annotated[str, StringConstraints(min_length=1, max_length=200)]

VECTOR_WAIT_S = 280.0
MAX_ASKED_SESSIONS = 500


class Turn(Request):
    id: Annotated[Key, Field(description="Unique in its session, and the same whenever the turn is sent")]
    speaker: Key
    text: Annotated[str, Field(max_length=1_000_000)]
    time: Annotated[Timestamp | None, Field(description="ISO 8601; left out, the time it was first stored")] = None
    files: Annotated[list[str], Field(max_length=200, description="Repository paths that it dealt with")] = []
    branch: Annotated[
        str | None, Field(max_length=250, description="Where it was said; empty if unknown. Left out, the caller's")
    ] = None
    final: Annotated[bool, Field(description="The agent stopped with it, though no prompt may follow")] = False


class TranscriptIngest(Request):
    session: Key
    turns: Annotated[list[Turn], Field(max_length=5000, description="In the order spoken")]
    lane: str | None = None
    wait: Annotated[bool, Field(description="Return only when the turns' vectors are in too")] = False


class Ingested(Model):
    stored: int
    """Turns that were new, or whose text had changed."""
    vectors_pending: int | None = None
    notices: list[str] | None = None


TRANSCRIPT_INGEST = Operation(
    name="transcript_ingest",
    service="memory",
    description="Store a session's turns. Send all of them or only the latest: what is already stored is skipped.",
    request=TranscriptIngest,
    reply=Ingested,
    toolset="memory",
    tool=False,
    writes=True,
    timeout_s=VECTOR_WAIT_S + 20,
)


SessionStatus = Literal["forgotten", "captured", "private", "shared"]
"""A session that the caller sent is `private` or `shared`, by its lane. Any other that is stored is `captured`."""


class TranscriptStatus(Request):
    sessions: Annotated[list[Key], Field(max_length=MAX_ASKED_SESSIONS)]


class SessionStatuses(Model):
    sessions: dict[str, SessionStatus]
    """Those of which memory holds nothing are left out."""


TRANSCRIPT_STATUS = Operation(
    name="transcript_status",
    service="memory",
    description="Tell which of these sessions are stored or were forgotten, before an import.",
    request=TranscriptStatus,
    reply=SessionStatuses,
    access=Access.PERSON,
)


class TranscriptForget(Request):
    session: Key


class SessionForgotten(Model):
    turns: int


TRANSCRIPT_FORGET = Operation(
    name="transcript_forget",
    service="memory",
    description="Remove a session's turns and activity. Sending the same turns again does not bring them back.",
    request=TranscriptForget,
    reply=SessionForgotten,
    toolset="memory",
    tool=False,
    writes=True,
)
