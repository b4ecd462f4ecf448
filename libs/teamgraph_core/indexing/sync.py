"""Brings the index in step with a checkout: first the tracked branch, then the checkout's overlay on it."""

import base64
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from teamgraph_core.indexing.git import Commit, Git, open_git
from teamgraph_core.indexing.limits import BATCH_BYTES, BATCH_FILES, MANIFEST_PART_FILES, MAX_SCOPES, part_of
from teamgraph_core.indexing.listing import Lister
from teamgraph_core.workspace.checkout import Checkout

Call = Callable[[str, dict[str, Any]], dict[str, Any]]
Stage = Literal["files", "links", "vectors"]
Progress = Callable[[Stage, int, int], None]
"""Hears the stage, how much of it is done, and its total."""

_VECTOR_PATIENCE_S = 300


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
    call: Call,
    checkout: Checkout,
    paths: Sequence[str] = (),
    *,
    vectors: bool = False,
    progress: Progress = lambda *_: None,
    batches_ahead: int = 8,
) -> Synced:
    """Index a checkout, or just some repository-relative files and folders, which may have been deleted.

    `call` must send the checkout's id. Returns when the files are searchable or, with `vectors`, embedded too.
    Raises a TeamgraphError.
    """
    plan = call("index_plan", {})
    scopes = list(paths) if len(paths) <= MAX_SCOPES else []
    with open_git(checkout) as git:
        lister = Lister(git, scopes, plan["exclude"])
        run = _Run(call, lister, scopes, progress, batches_ahead)
        head = git.commit("HEAD")
        tracked = _revision_to_track(git, checkout, head, plan)
        if tracked and tracked["commit"]:
            run.send(lister.of_commit(tracked["commit"]), tracked)
        working = lister.of_working_tree(head.id if head else None)
        # Before the first commit, and outside git, the files on disk are all there is to track.
        run.send(working, tracked if tracked and not tracked["commit"] else None)
    run.result.branch = tracked["branch"] if tracked else plan["branch"]
    run.result.commit = (tracked or plan["tracked"]).get("commit", "")
    run.result.skipped = lister.skipped
    run.finish(vectors)
    run.result.files = len(working.keys() - lister.skipped.keys() - run.result.failed.keys())
    return run.result


def sync_mirror(call: Call, mirror: Checkout) -> Synced:
    """Index a mirror's HEAD as the tracked branch, whatever the mirror calls it. Raises a TeamgraphError."""
    plan = call("index_plan", {})
    with open_git(mirror) as git:
        lister = Lister(git, [], plan["exclude"])
        run = _Run(call, lister, [], lambda *_: None, batches_ahead=0)
        if (head := git.commit("HEAD")) and (tracked := _unless_behind(git, head, plan["branch"], plan)):
            run.send(lister.of_commit(head.id), tracked)
    run.finish(vectors=False)
    return run.result


def _revision_to_track(
    git: Git, checkout: Checkout, head: Commit | None, plan: dict[str, Any]
) -> dict[str, Any] | None:
    """What this checkout has of the tracked branch, unless the index already holds something later."""
    indexed, branch = plan["tracked"], plan["branch"]
    tip = git.tip(branch) if branch else None
    if not tip and (not branch or (plan["yours"] and not plan["pinned"])):
        branch = git.default_branch() or checkout.branch
        tip = git.tip(branch) if branch else head
    if not tip:
        return None if head or (indexed["commit"] and not plan["yours"]) else {"branch": branch, "commit": ""}
    return _unless_behind(git, tip, branch, plan)


def _unless_behind(git: Git, tip: Commit, branch: str, plan: dict[str, Any]) -> dict[str, Any] | None:
    indexed = plan["tracked"]
    same_line = indexed["commit"] and branch == indexed["branch"] and not plan["yours"]
    if same_line and git.precedes(tip, Commit(indexed["commit"], indexed["committed"])):
        return None
    return {"branch": branch, "commit": tip.id, "committed": tip.time}


class _Run:
    def __init__(self, call: Call, lister: Lister, scopes: list[str], progress: Progress, batches_ahead: int) -> None:
        self._call = call
        self._batches_ahead = batches_ahead
        self._lister = lister
        self._scopes = scopes
        self._progress = progress
        self._in_queue: deque[int] = deque()
        self._done = self._total = 0
        self._sent: set[str] = set()
        self._removed: set[str] = set()
        self.result = Synced()

    def send(self, files: dict[str, str], tracked: dict[str, Any] | None) -> None:
        more = True
        while more:
            new, changed, missing, more = self._compare(files, tracked)
            self._total += len(new) + len(changed) + len(missing)
            for uploads, refused in self._batches({path: files[path] for path in sorted([*new, *changed])}):
                self._sent.update(upload["path"] for upload in uploads)
                self._queue(
                    uploads, [path for path in refused if path not in new], len(uploads) + len(refused), tracked
                )
            if missing:
                # A renamed file's links move to its new name, which must be there first.
                self._drain()
            for start in range(0, len(missing), BATCH_FILES):
                removed = missing[start : start + BATCH_FILES]
                self._queue([], removed, len(removed), tracked)
            self._removed.update(missing)
            self._drain()

    def finish(self, vectors: bool) -> None:
        most, last_change = 0, time.monotonic()
        self._progress("links", 0, 0)
        while True:
            backlog = self._call("index_wait", {"vectors": vectors})
            pending = backlog["vectors_pending"]
            if pending != self.result.vectors_pending or backlog["linking"]:
                last_change = time.monotonic()
            self.result.vectors_pending, self.result.notices = pending, backlog["notices"]
            waiting = vectors and pending and not backlog["notices"]
            self.result.differing = backlog["overlay_files"]
            if backlog["batches"] or backlog["linking"]:
                self._progress("links", 0, 0)
            elif waiting and time.monotonic() - last_change < _VECTOR_PATIENCE_S:
                most = max(most, pending)
                self._progress("vectors", most - pending, most)
            else:
                break
        letters = self._call("index_dead_letters", {})["dead_letters"] if self._sent or self._removed else []
        touched = self._sent | self._removed
        self.result.failed = {each["path"]: each["error"] for each in letters if each["path"] in touched}
        self.result.sent, self.result.removed = len(self._sent), len(self._removed - self._sent)

    def _compare(
        self, files: dict[str, str], tracked: dict[str, Any] | None
    ) -> tuple[set[str], list[str], list[str], bool]:
        size = sum(len(path.encode()) for path in files)
        count = 1 + max(len(files) // MANIFEST_PART_FILES, size // (2 * BATCH_BYTES))
        parts: list[dict[str, str]] = [{} for _ in range(count)]
        for path, hash in files.items():
            parts[part_of(path, count)][path] = hash
        shared = {"tracked": tracked, "scopes": self._scopes, "parts": count}
        replies = [self._call("index_manifest", {"files": part, "part": n, **shared}) for n, part in enumerate(parts)]
        new, changed, missing = (
            [path for each in replies for path in each[key]] for key in ("new", "changed", "missing")
        )
        return set(new), changed, missing, any(reply["more_missing"] for reply in replies)

    def _batches(self, files: dict[str, str]) -> Iterator[tuple[list[dict[str, str]], list[str]]]:
        """Uploads, and the paths whose content turned out not to be for the index."""
        uploads: list[dict[str, str]] = []
        refused: list[str] = []
        size = 0
        for path, hash in files.items():
            if (data := self._lister.content(path, hash)) is None:
                refused.append(path)
            else:
                uploads.append({"path": path, "hash": hash, "data": base64.b64encode(data).decode()})
                size += len(data)
            if size >= BATCH_BYTES or len(uploads) + len(refused) == BATCH_FILES:
                yield uploads, refused
                uploads, refused, size = [], [], 0
        yield uploads, refused

    def _queue(
        self, uploads: list[dict[str, str]], removed: list[str], count: int, tracked: dict[str, Any] | None
    ) -> None:
        if not uploads and not removed:
            self._done += count
            return
        queued = self._call("index_files", {"files": uploads, "removed": removed, "overlay": not tracked})
        self._lister.skipped |= queued["skipped"]
        self._in_queue.append(count)
        self._wait_until(queued["batches"], self._batches_ahead)

    def _drain(self) -> None:
        self._wait_until(len(self._in_queue), 0)

    def _wait_until(self, batches: int, at_most: int) -> None:
        while True:
            while len(self._in_queue) > batches:
                self._done += self._in_queue.popleft()
            self._progress("files", self._done, self._total)
            if batches <= at_most:
                return
            batches = self._call("index_wait", {"batches": batches - 1})["batches"]
