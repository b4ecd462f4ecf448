"""Brings the index up to date with a checkout: first the tracked branch, then the checkout's overlay on it."""

import base64
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Literal

from teamgraph_core.indexing.endpoints import (
    COMPARE,
    STATUS,
    UPLOAD,
    Batch,
    Differences,
    Manifest,
    Plan,
    Requester,
    Revision,
    StatusRequest,
    Uploaded,
)
from teamgraph_core.indexing.git import Commit, Git, open_git
from teamgraph_core.indexing.limits import (
    BATCH_BYTES,
    BATCH_FILES,
    MANIFEST_PART_FILES,
    MAX_SCOPES,
    UPLOAD_TIMEOUT_S,
    part_of,
)
from teamgraph_core.indexing.listing import Lister
from teamgraph_core.workspace.checkout import Checkout

Stage = Literal["files", "links", "commits", "vectors"]
Progress = Callable[[Stage, int, int], None]
"""Is given the stage, how much of it is done, and its total."""

_VECTOR_STALL_S = 300
"""How long to wait for vectors while their number does not change."""


@dataclass
class Synced:
    branch: str = ""
    """The tracked branch."""
    commit: str = ""
    """The commit of it that the index holds."""
    files: int = 0
    """The checkout's files in scope that are indexed, whether or not they had changed."""
    sent: int = 0
    removed: int = 0
    differing: int = 0
    """The size of the checkout's overlay."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The reason, by path."""
    failed: dict[str, str] = field(default_factory=dict)
    """The error, by path."""
    vectors_pending: int = 0
    notices: list[str] = field(default_factory=list)


def sync(
    client: Requester,
    checkout: Checkout,
    paths: Sequence[str] = (),
    *,
    vectors: bool = False,
    progress: Progress = lambda *_: None,
    parallel_uploads: int = 3,
) -> Synced:
    """Index a checkout, or just some repository-relative files and folders, which may have been deleted.

    Returns when the files are searchable or, with `vectors`, embedded too. With `parallel_uploads`, one batch is parsed
    while another is stored. Raises a TeamgraphError.
    """
    plan = _read_plan(client)
    with open_git(checkout) as git:
        lister = Lister(git, paths if len(paths) <= MAX_SCOPES else [], plan["exclude"])
        uploader = _Uploader(client, lister, progress, parallel_uploads)
        head = git.commit("HEAD")
        tracked = _revision_to_track(git, checkout, head, plan)
        if tracked and tracked["commit"]:
            uploader.send(lister.of_commit(tracked["commit"]), tracked)
        working = lister.of_working_tree(head.id if head else None)
        # Before the first commit, and outside git, the files on disk are all there is to track.
        uploader.send(working, tracked if tracked and not tracked["commit"] else None)
    result = uploader.finish(vectors)
    result.branch = (tracked or plan)["branch"]
    result.commit = (tracked or plan["tracked"])["commit"]
    result.files = len(working.keys() - result.skipped.keys() - result.failed.keys())
    return result


def sync_mirror(client: Requester, mirror: Checkout) -> Synced:
    """Index a mirror's HEAD as the tracked branch, whatever the mirror calls it. Raises a TeamgraphError."""
    plan = _read_plan(client)
    with open_git(mirror) as git:
        lister = Lister(git, [], plan["exclude"])
        uploader = _Uploader(client, lister, lambda *_: None, parallel_uploads=1)
        if (head := git.commit("HEAD")) and (tracked := _unless_behind(git, head, plan["branch"], plan)):
            uploader.send(lister.of_commit(head.id), tracked)
    return uploader.finish(vectors=False)


def _read_plan(client: Requester) -> Plan:
    """Return the plan, once none of the checkout's batches is still queued: those would outdate the comparison."""
    while True:
        status = client.request(STATUS, StatusRequest(batches=0))
        if not status["batches"]:
            return status["plan"]


def _revision_to_track(git: Git, checkout: Checkout, head: Commit | None, plan: Plan) -> Revision | None:
    """Return what this checkout has of the tracked branch, unless the index already holds something later."""
    branch = plan["branch"]
    tip = git.tip(branch) if branch else None
    if not tip and (not branch or (plan["yours"] and not plan["pinned"])):
        branch = git.default_branch() or checkout.branch
        tip = git.tip(branch) if branch else head
    if tip:
        return _unless_behind(git, tip, branch, plan)
    if head or (plan["tracked"]["commit"] and not plan["yours"]):
        return None
    return Revision(branch=branch, commit="", committed=0)


def _unless_behind(git: Git, tip: Commit, branch: str, plan: Plan) -> Revision | None:
    indexed = plan["tracked"]
    only_forward = indexed["commit"] and branch == indexed["branch"] and not plan["yours"]
    if only_forward and git.precedes(tip, Commit(indexed["commit"], indexed["committed"])):
        return None
    return Revision(branch=branch, commit=tip.id, committed=tip.time)


class _Uploader:
    def __init__(self, client: Requester, lister: Lister, progress: Progress, parallel_uploads: int) -> None:
        self._client = client
        self._lister = lister
        self._progress = progress
        self._parallel_uploads = parallel_uploads
        self._done = self._total = 0
        self._sent: set[str] = set()
        self._removed: set[str] = set()
        self._failed: dict[str, str] = {}

    def send(self, files: dict[str, str], tracked: Revision | None) -> None:
        """Make the tracked branch, or without `tracked` the checkout's overlay, match a manifest."""
        more = True
        while more:
            replies = [self._client.request(COMPARE, part) for part in self._manifests(files, tracked)]
            for reply in replies:
                self._lister.skipped |= reply["skipped"]
            wanted = {path: files[path] for path in sorted(_wanted_paths(replies))}
            missing = [path for reply in replies for path in reply["missing"]]
            self._total += len(wanted) + len(missing)
            self._upload(self._batches(wanted, overlay=not tracked))
            # Removals come last, because a renamed file's links move to its new name.
            self._upload(
                Batch(files=[], removed=missing[start : start + BATCH_FILES], overlay=not tracked)
                for start in range(0, len(missing), BATCH_FILES)
            )
            self._removed.update(missing)
            more = any(reply["more_missing"] for reply in replies)

    def finish(self, vectors: bool) -> Synced:
        """Wait for links and, if asked to, for vectors."""
        pending, peak, last_change = 0, 0, time.monotonic()
        self._progress("links", 0, 0)
        while True:
            status = self._client.request(STATUS, StatusRequest(vectors=vectors))
            if status["vectors_pending"] != pending or status["linking"]:
                pending, last_change = status["vectors_pending"], time.monotonic()
            if status["batches"] or status["linking"]:
                self._progress("links", 0, 0)
            elif vectors and pending and not status["notices"] and time.monotonic() - last_change < _VECTOR_STALL_S:
                peak = max(peak, pending)
                self._progress("vectors", peak - pending, peak)
            else:
                break
        return Synced(
            sent=len(self._sent),
            removed=len(self._removed - self._sent),
            differing=status["overlay_files"],
            skipped=self._lister.skipped,
            failed=self._failed,
            vectors_pending=pending,
            notices=status["notices"],
        )

    def _manifests(self, files: dict[str, str], tracked: Revision | None) -> list[Manifest]:
        """Split a manifest into parts that each fit in a request."""
        size = sum(len(path.encode()) for path in files)
        count = 1 + max(len(files) // MANIFEST_PART_FILES, size // (2 * BATCH_BYTES))
        scopes = self._lister.scopes
        parts = [Manifest(files={}, tracked=tracked, scopes=scopes, part=part, parts=count) for part in range(count)]
        for path, hash in files.items():
            parts[part_of(path, count)]["files"][path] = hash
        return parts

    def _batches(self, files: dict[str, str], overlay: bool) -> Iterator[Batch]:
        """Read files into batches. A file that cannot be read any more is removed from the index."""
        batch, size = Batch(files=[], removed=[], overlay=overlay), 0
        for path, hash in files.items():
            if (data := self._lister.content(path, hash)) is None:
                batch["removed"].append(path)
            else:
                batch["files"].append({"path": path, "hash": hash, "data": base64.b64encode(data).decode()})
                size += len(data)
            if size >= BATCH_BYTES or len(_paths(batch)) == BATCH_FILES:
                yield batch
                batch, size = Batch(files=[], removed=[], overlay=overlay), 0
        if _paths(batch):
            yield batch

    def _upload(self, batches: Iterable[Batch]) -> None:
        running: deque[tuple[Batch, Future[Uploaded]]] = deque()
        for batch in batches:
            running.append((batch, self._start_upload(batch)))
            if len(running) == self._parallel_uploads:
                self._collect(*running.popleft())
        while running:
            self._collect(*running.popleft())

    def _start_upload(self, batch: Batch) -> Future[Uploaded]:
        future: Future[Uploaded] = Future()

        def upload() -> None:
            try:
                future.set_result(self._client.request(UPLOAD, batch, timeout_s=UPLOAD_TIMEOUT_S))
            except BaseException as error:
                future.set_exception(error)

        # An executor's threads are joined at exit, so Ctrl-C would wait for a stalled upload.
        threading.Thread(target=upload, daemon=True).start()
        return future

    def _collect(self, batch: Batch, upload: Future[Uploaded]) -> None:
        self._progress("files", self._done, self._total)
        reply = upload.result()
        self._done += len(_paths(batch))
        self._lister.skipped |= reply["skipped"]
        self._sent.update(file["path"] for file in batch["files"] if file["path"] not in reply["skipped"])
        # The overlay's version of a file may succeed where the tracked branch's failed.
        for path in _paths(batch):
            self._failed.pop(path, None)
        self._failed |= reply["failed"]


def _wanted_paths(replies: Iterable[Differences]) -> Iterator[str]:
    for reply in replies:
        yield from (path for path in (*reply["new"], *reply["changed"]) if path not in reply["skipped"])


def _paths(batch: Batch) -> list[str]:
    return [*(file["path"] for file in batch["files"]), *batch["removed"]]
