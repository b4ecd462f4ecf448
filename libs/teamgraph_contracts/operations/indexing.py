"""Indexing a checkout: read its status, compare manifests, and upload the files that changed."""

from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from teamgraph_contracts.models import Empty, Model, NoArguments, Request
from teamgraph_contracts.names import RepoPath
from teamgraph_contracts.operation import Access, Operation
from teamgraph_contracts.parsed import ParsedFile
from teamgraph_core.indexing.limits import (
    BATCH_FILES,
    MANIFEST_PART_FILES,
    MAX_FILE_BYTES,
    MAX_SCOPES,
    UPLOAD_TIMEOUT_S,
)

Hash = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{8,64}$")]


class Revision(Request):
    branch: Annotated[str, Field(max_length=250, description="Empty on a detached HEAD and outside git")] = ""
    commit: Annotated[str, Field(max_length=64, description="Empty when there is none yet")] = ""
    committed: Annotated[int, Field(ge=0, lt=2**62, description="The commit's time, in seconds since 1970")] = 0


class IndexPlan(Model):
    tracked: Revision
    """What was last indexed as the tracked branch."""
    branch: str
    """The branch to track: the policy's, else the last one. Empty leaves the choice to the caller."""
    pinned: bool
    """Whether the policy names the branch."""
    yours: bool
    """Whether the caller's checkout indexed it, and may therefore move it back or to a renamed branch."""
    exclude: list[str]


INDEX_PLAN = Operation(
    name="index_plan",
    service="memory",
    description="The tracked branch and the policy's exclusions: what a client needs before it lists a checkout.",
    request=NoArguments,
    reply=IndexPlan,
    access=Access.CI,
)


class Manifest(Request):
    """All files in scope whose path's CRC-32, divided by `parts`, leaves `part`."""

    verbatim = frozenset({"files", "scopes", "tracked"})

    files: Annotated[dict[RepoPath, Hash], Field(max_length=2 * MANIFEST_PART_FILES, description="Hashes by path")]
    tracked: Annotated[Revision | None, Field(description="Left out, the files are the caller's working tree")] = None
    scopes: Annotated[list[RepoPath], Field(max_length=MAX_SCOPES, description="Files or folders; none is all")] = []
    part: Annotated[int, Field(ge=0)] = 0
    parts: Annotated[int, Field(ge=1, le=10_000)] = 1

    @model_validator(mode="after")
    def _part_exists(self) -> Self:
        if self.part >= self.parts:
            raise ValueError("part counts from 0, so it must be less than parts")
        return self


class Differences(Model):
    new: list[str]
    changed: list[str]
    missing: list[str]
    """Indexed, in the manifest's scope and part, and not in it."""
    more_missing: bool = False
    """Whether the list was cut short. Remove these and ask again."""
    skipped: dict[str, str] = {}
    """The reason, by path, for each of `new` whose content was uploaded before and skipped."""


INDEX_MANIFEST = Operation(
    name="index_manifest",
    service="memory",
    description="Which files of a manifest the index lacks, and which it has that the manifest lacks.",
    request=Manifest,
    reply=Differences,
    access=Access.CI,
    writes=True,
    timeout_s=60,
)


class Upload(Request):
    path: RepoPath
    hash: Hash
    data: Annotated[str, Field(max_length=MAX_FILE_BYTES * 4 // 3 + 4, description="The file's bytes, in base64")]


class IndexFiles(Request):
    verbatim = frozenset({"files", "removed"})

    files: Annotated[list[Upload], Field(max_length=BATCH_FILES)] = []
    removed: Annotated[list[RepoPath], Field(max_length=BATCH_FILES)] = []
    overlay: Annotated[bool, Field(description="For the caller's checkout alone, not the tracked branch")] = False


class Uploaded(Model):
    batches: int = 0
    """Always 0: the files are stored before the reply."""
    skipped: dict[str, str] = {}
    """The reason, by path, for each file that will not be indexed."""
    failed: dict[str, str] = {}
    """The error, by path, of each file that became a dead letter."""


INDEX_FILES = Operation(
    name="index_files",
    service="ingestion",
    description="Index changed and removed files. Secrets are redacted first.",
    request=IndexFiles,
    reply=Uploaded,
    access=Access.CI,
    writes=True,
    timeout_s=UPLOAD_TIMEOUT_S,
)


class IndexWait(Request):
    batches: Annotated[int | None, Field(ge=0, description="Wait only until at most this many are queued")] = None
    vectors: Annotated[bool, Field(description="Wait for the project's vectors too")] = False


class Backlog(Model):
    batches: int = 0
    """The checkout's batches that an earlier release left queued."""
    linking: bool = False
    """Whether calls and imports are still being resolved."""
    vectors_pending: int = 0
    overlay_files: int = 0
    """The files in which the caller's checkout differs from the tracked branch."""
    notices: list[str] = []


class IndexProgress(Backlog):
    plan: IndexPlan


INDEX_WAIT = Operation(
    name="index_wait",
    service="ingestion",
    description="Wait a few seconds for this checkout's files to be linked. Returns what is still to do, and the plan.",
    request=IndexWait,
    reply=IndexProgress,
    access=Access.CI,
    waits=True,
    timeout_s=60,
)


class DeadLetter(Model):
    path: str
    error: str
    time: str


class DeadLetters(Model):
    dead_letters: list[DeadLetter]
    """Files that could not be indexed. The next `teamgraph index` tries them again."""


INDEX_DEAD_LETTERS = Operation(
    name="index_dead_letters",
    service="ingestion",
    description="The files that failed to index, with the reasons.",
    request=NoArguments,
    reply=DeadLetters,
    access=Access.CI,
)


class CodeFigures(Model):
    branch: str
    commit: str
    files: int
    overlay_files: int
    symbols: int
    confirmed_calls: int
    guessed_calls: int
    unresolved_calls: int
    """Calls to libraries, and calls whose target the code does not state."""
    linking: bool
    vectors_pending: int


class IndexStatus(CodeFigures, DeadLetters):
    batches: int
    """The project's queued batches."""


INDEX_STATUS = Operation(
    name="index_status",
    service="ingestion",
    description="What is indexed, the backlog, and the files that failed.",
    request=NoArguments,
    reply=IndexStatus,
    access=Access.CI,
    timeout_s=60,
)


class SkippedFile(Model):
    path: str
    hash: str
    reason: str


class FileVersion(Model):
    hash: str
    parsed: ParsedFile


class CodeApply(Request):
    overlay: bool
    received: int
    files: list[FileVersion]
    removed: list[str]
    skipped: list[SkippedFile] = []


CODE_APPLY = Operation(
    name="code_apply",
    service="memory",
    description="Store parsed files, in the tracked branch or in the overlay of the caller's checkout.",
    request=CodeApply,
    reply=Empty,
    access=Access.SERVICE,
    writes=True,
    timeout_s=120,
)


class CodeSettle(Request):
    vectors: bool = False


CODE_SETTLE = Operation(
    name="code_settle",
    service="memory",
    description="Resolve pending links for a few seconds, and bring the search index up to date. Repeat while linking.",
    request=CodeSettle,
    reply=Backlog,
    access=Access.SERVICE,
    timeout_s=50,
)

CODE_FIGURES = Operation(
    name="code_figures",
    service="memory",
    description="The size and state of a project's code graph.",
    request=NoArguments,
    reply=CodeFigures,
    access=Access.SERVICE,
    timeout_s=50,
)


class Removed(Model):
    removed: int


class ExpireOverlays(Request):
    idle_s: Annotated[float, Field(ge=0)] = 7 * 24 * 3600


CODE_EXPIRE_OVERLAYS = Operation(
    name="code_expire_overlays",
    service="memory",
    description="Remove the overlays of checkouts that have not been indexed for a while, and count those.",
    request=ExpireOverlays,
    reply=Removed,
    access=Access.SERVICE,
    timeout_s=600,
)


class DropOverlay(Request):
    checkout: Annotated[str, Field(min_length=1, max_length=64, description="Its id")]


CODE_DROP_OVERLAY = Operation(
    name="code_drop_overlay",
    service="memory",
    description="Remove what is indexed for one checkout alone, such as a worktree that is gone.",
    request=DropOverlay,
    reply=Removed,
    access=Access.PERSON,
    timeout_s=120,
)

CODE_CLEAN_UP = Operation(
    name="code_clean_up",
    service="memory",
    description="Remove files that the policy now excludes, and needless overlay entries.",
    request=NoArguments,
    reply=Removed,
    access=Access.PERSON,
    timeout_s=600,
)
