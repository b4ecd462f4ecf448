"""The worker's side of keeping the index current: it sends what changed, and remembers what it saw."""

import os
from collections.abc import Sequence

from teamgraph_core.client.credentials import connect
from teamgraph_core.indexing.skipping import reason_by_path
from teamgraph_core.indexing.sync import sync
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_hook import disk
from teamgraph_hook.events import Payload


def index_changes(sessions: str, root: str, jobs: Sequence[Payload]) -> None:
    """Index what the jobs name, and what else changed since the last time. Raises a TeamgraphError."""
    if not os.path.isdir(root):
        return
    checkout = find_checkout(root)
    call = connect(checkout).call
    # The snapshot comes first, so that the next hook notices a change that is made while this runs.
    before, now = disk.last_indexed(sessions, checkout), disk.snapshot(checkout)
    named = {path for job in jobs for path in job["paths"]}
    # Where git cannot tell what changed, an edit still needs only its own file indexed.
    changed = disk.changed_between(before, now) if now or not all(job["paths"] for job in jobs) else []
    try:
        tracked = call("index_plan", {})["tracked"].get("commit", "")
        is_lost = "failed" in before or tracked != before.get("tracked")
        if changed is None or is_lost or any(job.get("everything") for job in jobs):
            tracked = sync(call, checkout).commit
        elif paths := [path for path in sorted({*named, *changed}) if not reason_by_path(path, [])]:
            # Only these paths of a newer tracked commit would be sent, so `tracked` stays, and the rest follows.
            sync(call, checkout, paths)
    except Exception:
        disk.remember_indexed(sessions, checkout, now | {"failed": True})
        raise
    disk.remember_indexed(sessions, checkout, now | {"tracked": tracked})
