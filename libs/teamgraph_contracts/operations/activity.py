"""What a session did, and what memory holds about a file."""

from pydantic import Field

from teamgraph_contracts.models import Model, Request
from teamgraph_contracts.names import RepoPath, Title
from teamgraph_contracts.operation import Operation
from teamgraph_contracts.operations.search import AskingSession, CharacterBudget, Hits, KnownIds
from teamgraph_contracts.timestamps import Timestamp

_MAX_ITEMS = 500


class ActivityRecord(Request):
    session: Title
    lane: str | None = None
    read: list[RepoPath] = Field([], max_length=_MAX_ITEMS)
    edited: list[RepoPath] = Field([], max_length=_MAX_ITEMS)
    commands: list[str] = Field([], max_length=_MAX_ITEMS)
    exit_code: int | None = Field(None, ge=-(2**32), le=2**32, description="The last command's, if it is known")
    branch: str | None = Field(None, max_length=250, description="Left out, the caller's. Empty if it is unknown")
    time: Timestamp | None = Field(None, description="ISO 8601; left out, now")
    ended: bool = Field(False, description="The session is over")


class Recorded(Model):
    not_indexed: list[str] | None = None
    """Paths that were left out, because activity is kept only for indexed files."""


class FileMemory(Request):
    path: RepoPath
    session: AskingSession = None
    exclude: KnownIds = []
    budget: CharacterBudget = 2000


ACTIVITY_RECORD = Operation(
    name="activity_record",
    service="memory",
    description="Tie the files that a session read or edited, and the commands it ran, to that session.",
    request=ActivityRecord,
    reply=Recorded,
    writes=True,
)

FILE_MEMORY = Operation(
    name="file_memory",
    service="memory",
    description="The notes, decisions and past conversations that name a file or its symbols, in that order.",
    request=FileMemory,
    reply=Hits,
    toolset="memory",
    tool=False,
)
