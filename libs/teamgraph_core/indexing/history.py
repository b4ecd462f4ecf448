"""Brings memory's commits up to date with the tracked branch. Run as a module, it is the background job."""

import contextlib
import json
import math
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from teamgraph_core.client.credentials import connect
from teamgraph_core.client.endpoints import NoArguments
from teamgraph_core.client.http import Client
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.indexing.commits import CommitReader, LoggedCommit, without_excluded
from teamgraph_core.indexing.endpoints import (
    COMPARE_COMMITS,
    HISTORY_STATUS,
    UPLOAD_COMMITS,
    CommitBatch,
    CommitManifest,
    Requester,
)
from teamgraph_core.indexing.limits import BATCH_BYTES, BATCH_COMMITS, UPLOAD_TIMEOUT_S
from teamgraph_core.indexing.sync import Progress
from teamgraph_core.local.home import home
from teamgraph_core.local.locks import is_held, locked
from teamgraph_core.local.processes import detach
from teamgraph_core.local.state_files import digest
from teamgraph_core.workspace.checkout import Checkout, find_checkout

_FEW_COMMITS = 100
"""So many take about as long to send as a process takes to start."""
_MAX_ROUNDS = 10
"""A round compares and sends. It takes a second one to finish, and another whenever the branch moves meanwhile."""
_NICENESS = 10


@dataclass
class SyncedHistory:
    commits: int = 0
    """How many memory holds."""
    sent: int = 0
    removed: int = 0
    pending: int = 0
    """How many it still lacks."""
    limit: int = 0
    shallow: bool = False
    """Whether older commits are missing because only shallow clones were read."""


def sync_history(
    client: Requester,
    checkout: Checkout,
    *,
    at_most: int | None = None,
    progress: Progress = lambda *_: None,
) -> SyncedHistory:
    """Send the commits that memory lacks, up to the one whose files are indexed. Raises a TeamgraphError.

    Nothing is sent if more than `at_most` are lacking, or if the checkout does not have that commit.
    """
    result, is_done = SyncedHistory(), checkout.git_folder is None
    for _ in range(_MAX_ROUNDS):
        status = client.request(HISTORY_STATUS, NoArguments())
        result.commits, result.limit, result.shallow = status["commits"], status["limit"], status["shallow"]
        tip = status["tracked"]
        reader = CommitReader(checkout.root, tip)
        if is_done or (tip and not reader.has_tip()):
            break
        reply = client.request(COMPARE_COMMITS, _manifest(reader, tip, status["limit"]), timeout_s=UPLOAD_TIMEOUT_S)
        wanted = reply["wanted"]
        result.removed += reply["removed"]
        result.pending = len(wanted)
        is_done = not (wanted or reply["outdated"])
        if at_most is not None and len(wanted) > at_most:
            break
        for batch in _batches(without_excluded(commit, status["exclude"]) for commit in reader.read(wanted)):
            progress("commits", len(wanted) - result.pending, len(wanted))
            stored = client.request(UPLOAD_COMMITS, CommitBatch(tip=tip, commits=batch), timeout_s=UPLOAD_TIMEOUT_S)
            if stored["outdated"]:
                break
            result.sent += len(batch)
            result.pending -= len(batch)
    return result


def sync_history_soon(client: Client, checkout: Checkout) -> SyncedHistory:
    """Send a few commits now, and leave many to a process that outlives this one. Raises a TeamgraphError."""
    result = sync_history(client, checkout, at_most=0 if is_sending(client) else _FEW_COMMITS)
    if result.pending and not is_sending(client):
        environment = os.environ | {"TEAMGRAPH_URL": client.url, "TEAMGRAPH_TOKEN": client.token}
        # -P keeps the repository's own modules off the path.
        detach([sys.executable, "-P", "-m", __name__], environment, checkout.folder)
    return result


def sync_history_now(client: Client, checkout: Checkout, progress: Progress = lambda *_: None) -> SyncedHistory:
    """Send all that is lacking, once no other process of this machine is at it. Raises a TeamgraphError."""
    with locked(_lock_file(client), wait_s=math.inf):
        return sync_history(client, checkout, progress=progress)


def is_sending(client: Client) -> bool:
    """Return whether another process of this machine is sending the project's commits."""
    return is_held(_lock_file(client))


def _manifest(reader: CommitReader, tip: str, limit: int) -> CommitManifest:
    if not (tip and limit):
        return CommitManifest(tip=tip, hashes=[], detail=0, boundary=[], reformats=[])
    hashes = reader.hashes(limit)
    return CommitManifest(
        tip=tip,
        hashes=hashes,
        detail=reader.detail,
        boundary=sorted(reader.boundary.intersection(hashes)),
        reformats=sorted(reader.reformats.intersection(hashes)),
    )


def _batches(commits: Iterable[LoggedCommit]) -> Iterator[list[LoggedCommit]]:
    batch: list[LoggedCommit] = []
    size = 0
    for commit in commits:
        batch.append(commit)
        size += len(json.dumps(commit))
        if size >= 2 * BATCH_BYTES or len(batch) == BATCH_COMMITS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _lock_file(client: Client) -> str:
    return str(home() / "history" / f"{digest(f'{client.url} {client.project}')}.lock")


def main() -> None:
    """Send all that is lacking. After a failure, the next index goes on where this stopped."""
    os.nice(_NICENESS)
    with contextlib.suppress(TeamgraphError):
        checkout = find_checkout()
        sync_history_now(connect(checkout), checkout)


if __name__ == "__main__":
    main()
