"""Does the worker's index jobs: it sends what changed in a checkout, and stores a snapshot for the next hook."""

import os
from collections.abc import Sequence
from contextlib import suppress

from teamgraph_core.client.credentials import connect
from teamgraph_core.client.endpoints import INDEX_PLAN, NoArguments
from teamgraph_core.errors import NotFound
from teamgraph_core.indexing.endpoints import HISTORY_STATUS
from teamgraph_core.indexing.history import is_sending, sync_history_soon
from teamgraph_core.indexing.skipping import reason_by_path
from teamgraph_core.indexing.sync import sync
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_hook import working_tree
from teamgraph_hook.capture.spool import Job


def index_changes(sessions: str, root: str, jobs: Sequence[Job]) -> None:
    """Index what the jobs name, and what else changed since the last time. Raises a TeamgraphError."""
    if not os.path.isdir(root):
        return
    checkout = find_checkout(root)
    client = connect(checkout)
    # The snapshot comes first, so that the next hook notices a change that is made while this runs.
    before, now = working_tree.last_indexed(sessions, checkout), working_tree.snapshot(checkout)
    named = {path for job in jobs for path in job["paths"]}
    # Where git cannot tell what changed, an edit still needs only its own file indexed.
    changed = working_tree.changed_between(before, now) if now or not all(job["paths"] for job in jobs) else []
    try:
        tracked = client.request(INDEX_PLAN, NoArguments())["tracked"]["commit"]
        is_out_of_step = "failed" in before or tracked != before.get("tracked")
        if changed is None or is_out_of_step or any(job.get("everything") for job in jobs):
            tracked = sync(client, checkout).commit
        elif paths := [path for path in sorted({*named, *changed}) if not reason_by_path(path, [])]:
            # Only these paths of a newer tracked commit would be sent, so `tracked` stays, and the rest follows.
            sync(client, checkout, paths)
    except Exception:
        working_tree.remember_indexed(sessions, checkout, {**now, "failed": True})
        raise
    working_tree.remember_indexed(sessions, checkout, {**now, "tracked": tracked})


def index_history(root: str) -> None:
    """Have the commits that memory lacks sent, if the tracked branch or the policy has changed since they last were."""
    if not os.path.isdir(root):
        return
    checkout = find_checkout(root)
    client = connect(checkout)
    # A deployment of an earlier release has no such operation.
    with suppress(NotFound):
        if (
            checkout.git_folder
            and not is_sending(client)
            and not client.request(HISTORY_STATUS, NoArguments())["current"]
        ):
            sync_history_soon(client, checkout)
