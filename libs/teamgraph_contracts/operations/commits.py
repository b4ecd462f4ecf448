"""Taking the tracked branch's commits into memory: read the status, compare hashes, and upload what is lacking."""

from typing import Annotated

from pydantic import Field, StringConstraints

from teamgraph_contracts.models import Model, NoArguments, Request
from teamgraph_contracts.names import RepoPath
from teamgraph_contracts.operation import Access, Operation
from teamgraph_contracts.operations.indexing import Hash, Removed
from teamgraph_core.indexing import limits

Hashes = Annotated[list[Hash], Field(max_length=limits.MAX_COMMITS)]
Tip = Annotated[str, Field(max_length=64, description="The tracked commit, as `commits_status` gave it")]
Detail = Annotated[int, Field(ge=0, le=2, description="What git could read: 0 messages, 1 paths too, 2 contents too")]
Seconds = Annotated[int, Field(ge=0, lt=limits.MAX_COMMIT_TIME, description="Seconds since 1970")]
ShortText = Annotated[str, StringConstraints(max_length=limits.MAX_NAME_CHARS)]


class HistoryStatus(Model):
    tracked: str
    """The commit whose files are indexed, and up to which commits are taken in."""
    limit: int
    exclude: list[str]
    commits: int
    """How many memory holds, noise included."""
    noise: int
    """How many of those are merges, bots' commits, version bumps and reformats."""
    pending: int
    """How many a client has listed and not yet sent."""
    current: bool
    """Whether all were sent, for this tracked commit and this policy."""
    shallow: bool
    """Whether older commits are missing because only shallow clones were read."""


COMMITS_STATUS = Operation(
    name="commits_status",
    service="memory",
    description="How much of the tracked branch's history memory holds, and how much it should.",
    request=NoArguments,
    reply=HistoryStatus,
    access=Access.CI,
    shows_life=False,
    timeout_s=60,
)


class CommitManifest(Request):
    verbatim = frozenset({"tip", "hashes", "boundary", "reformats"})

    tip: Tip
    hashes: Annotated[Hashes, Field(description="The newest commits, newest first")]
    detail: Detail = 2
    boundary: Annotated[Hashes, Field(description="Those whose parents a shallow clone lacks")] = []
    reformats: Annotated[Hashes, Field(description="Those that .git-blame-ignore-revs lists")] = []


class WantedCommits(Model):
    wanted: list[str] = []
    """Upload these, and compare again."""
    removed: int = 0
    outdated: bool = False
    """Whether the tracked commit is another by now, so that nothing was done."""


COMMITS_COMPARE = Operation(
    name="commits_compare",
    service="memory",
    description="Which of the tracked branch's commits memory lacks. Once it lacks none, those that are gone leave it.",
    request=CommitManifest,
    reply=WantedCommits,
    access=Access.CI,
    writes=True,
    shows_life=False,
    timeout_s=limits.UPLOAD_TIMEOUT_S,
)


class Change(Request):
    path: RepoPath
    old_path: Annotated[str, Field(max_length=1024, description="Its path before, if the commit renamed it")] = ""
    added: bool = False
    symbols: Annotated[list[ShortText], Field(max_length=limits.MAX_SYMBOLS_PER_FILE)] = []
    words: Annotated[str, Field(max_length=limits.MAX_ADDED_CHARS_PER_FILE, description="Of its added lines")] = ""


class LoggedCommit(Request):
    hash: Hash
    parents: Annotated[list[Hash], Field(max_length=limits.MAX_PARENTS)] = []
    author: ShortText = ""
    authored: Seconds
    committed: Seconds
    message: Annotated[str, Field(max_length=limits.MAX_MESSAGE_CHARS)]
    changes: Annotated[list[Change], Field(max_length=limits.MAX_COMMIT_FILES)] = []
    detail: Detail = 2
    symbols_known: bool = False
    reformat: Annotated[bool, Field(description="Whether .git-blame-ignore-revs lists it")] = False
    withheld: Annotated[bool, Field(description="Whether the policy's exclusions took something out")] = False


class CommitBatch(Request):
    verbatim = frozenset({"tip", "commits"})

    tip: Tip
    commits: Annotated[list[LoggedCommit], Field(max_length=limits.BATCH_COMMITS)]


class CommitsStored(Model):
    outdated: bool = False
    """Whether the tracked commit is another by now, so that nothing was stored."""


COMMITS_UPLOAD = Operation(
    name="commits_upload",
    service="memory",
    description="Store commits of the tracked branch. Secrets are redacted first.",
    request=CommitBatch,
    reply=CommitsStored,
    access=Access.CI,
    writes=True,
    shows_life=False,
    timeout_s=limits.UPLOAD_TIMEOUT_S,
)

COMMITS_CLEAN_UP = Operation(
    name="commits_clean_up",
    service="memory",
    description="Take newly excluded paths out of the stored commits, and remove the commits beyond the limit.",
    request=NoArguments,
    reply=Removed,
    access=Access.PERSON,
    timeout_s=600,
)
