"""The operations that indexing calls, for files and for commits: status, compare and upload."""

from typing import Protocol, TypedDict

from teamgraph_core.client.endpoints import NoArguments
from teamgraph_core.client.http import Endpoint, ReplyT, RequestT
from teamgraph_core.indexing.commits import LoggedCommit


class Requester(Protocol):
    """A `Client`, or a wrapper around one. It sends the checkout's id, and is called from several threads."""

    def request(
        self, endpoint: Endpoint[RequestT, ReplyT], arguments: RequestT, *, timeout_s: float = ...
    ) -> ReplyT: ...


class Revision(TypedDict):
    branch: str
    commit: str
    committed: int


class Plan(TypedDict):
    tracked: Revision
    branch: str
    pinned: bool
    yours: bool
    exclude: list[str]


class StatusRequest(TypedDict, total=False):
    batches: int
    vectors: bool


class Status(TypedDict):
    plan: Plan
    batches: int
    linking: bool
    vectors_pending: int
    overlay_files: int
    notices: list[str]


class Manifest(TypedDict):
    files: dict[str, str]
    tracked: Revision | None
    scopes: list[str]
    part: int
    parts: int


class Differences(TypedDict):
    new: list[str]
    changed: list[str]
    missing: list[str]
    more_missing: bool
    skipped: dict[str, str]


class Upload(TypedDict):
    path: str
    hash: str
    data: str


class Batch(TypedDict):
    files: list[Upload]
    removed: list[str]
    overlay: bool


class Uploaded(TypedDict):
    skipped: dict[str, str]
    failed: dict[str, str]


class HistoryStatus(TypedDict):
    tracked: str
    limit: int
    exclude: list[str]
    commits: int
    current: bool
    shallow: bool


class CommitManifest(TypedDict):
    tip: str
    hashes: list[str]
    detail: int
    boundary: list[str]
    reformats: list[str]


class WantedCommits(TypedDict):
    wanted: list[str]
    removed: int
    outdated: bool


class CommitBatch(TypedDict):
    tip: str
    commits: list[LoggedCommit]


class CommitsStored(TypedDict):
    outdated: bool


STATUS = Endpoint("index_wait", StatusRequest, Status)
COMPARE = Endpoint("index_manifest", Manifest, Differences)
UPLOAD = Endpoint("index_files", Batch, Uploaded)
HISTORY_STATUS = Endpoint("commits_status", NoArguments, HistoryStatus)
COMPARE_COMMITS = Endpoint("commits_compare", CommitManifest, WantedCommits)
UPLOAD_COMMITS = Endpoint("commits_upload", CommitBatch, CommitsStored)
