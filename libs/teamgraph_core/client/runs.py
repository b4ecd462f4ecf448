"""The client's part in a workflow run: it shows the broker, which cannot see the files, what the checkout holds."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from teamgraph_core.client.http import Client
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_core.paths import repo_relative
from teamgraph_core.workspace import fingerprints
from teamgraph_core.workspace.checkout import Checkout

Json = dict[str, Any]

_RIDE_OUT_RESTART_S = 10.0


def with_content(client: Client, checkout: Checkout, arguments: Mapping[str, Any]) -> Json:
    """The arguments of a `workflow` call, with a `content` of our own making in place of any that was claimed."""
    given = {name: value for name, value in arguments.items() if name != "content"}
    if checkout.git_folder is None:
        return given
    if given.get("action") == "start":
        return given | {"content": describe(checkout.root, {})}
    if given.get("action") != "complete" or given.get("id") is None:
        return given
    (run,) = client.call("workflow", {"id": given["id"]}, retry_for_s=_RIDE_OUT_RESTART_S)["runs"]
    handed_on = [repo_relative(str(given["file"]))] if given.get("file") else []
    if handed_on and not (checkout.root / handed_on[0]).is_file():
        raise Invalid(f"file: {handed_on[0]} is no file. Write it first, and give its path from the repository's root.")
    return given | {"content": describe(checkout.root, run, handed_on)}


def describe(root: Path, run: Mapping[str, Any], more_documents: Iterable[str] = (), *, staged: bool = False) -> Json:
    """The `content` argument for a run, as `workflow` shows it."""
    head = fingerprints.head(root)
    base = run.get("base") or head
    parts = {
        "files": fingerprints.working_changes(root, base),
        "documents": fingerprints.fingerprints(root, [*run.get("documents", []), *more_documents]),
    }
    if run.get("commits"):
        parts["committed"] = (fingerprints.staged_changes if staged else fingerprints.committed_changes)(root, base)
    sendable = {name: {_as_text(path): mark for path, mark in part.items()} for name, part in parts.items()}
    return {"base": base, "head": head, **sendable}


def require_approved_commit(client: Client, checkout: Checkout) -> None:
    """Call this with the commit staged. Raises Conflict, saying why, where the policy does not allow it."""
    root, verdict = checkout.root, client.call("commit_check", retry_for_s=_RIDE_OUT_RESTART_S)
    refusals = []
    for run in verdict.get("candidates", []):
        paths = [_as_text(path) for path in fingerprints.staged_changes(root, fingerprints.head(root))]
        arguments = {"run": run["id"], "paths": paths, "content": describe(root, run, staged=True)}
        verdict = client.call("commit_check", arguments, retry_for_s=_RIDE_OUT_RESTART_S)
        if verdict["allowed"]:
            return
        refusals.append(verdict["refusal"])
    if not verdict["allowed"]:
        raise Conflict(" ".join(refusals) or verdict["refusal"])


def _as_text(path: str) -> str:
    """JSON cannot carry a file name that is not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")
