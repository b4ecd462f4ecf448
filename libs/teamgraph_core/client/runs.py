"""The client's part in a workflow run: sending the fingerprints of the run's files, which the broker may not see."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from teamgraph_core.client.http import Client, Endpoint
from teamgraph_core.errors import Conflict, Invalid, NotFound
from teamgraph_core.paths import repo_relative
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_core.workspace.fingerprints import Content, fingerprint_checkout, head, staged_changes

_RETRY_FOR_S = 10.0
"""Long enough for a service to restart."""


class RunId(TypedDict):
    id: int


class RunEvent(TypedDict):
    number: NotRequired[int]
    what: str
    note: NotRequired[str]


class Evidence(TypedDict):
    outcome: str
    tail: NotRequired[str]


class Run(TypedDict):
    id: int
    status: str
    last_event: NotRequired[int]
    step: NotRequired[str]
    job: NotRequired[str]
    worktree: NotRequired[str]
    history: NotRequired[list[RunEvent]]
    evidence: NotRequired[list[Evidence]]
    base: NotRequired[str]
    documents: NotRequired[list[str]]
    commits: NotRequired[bool]


class Runs(TypedDict):
    runs: list[Run]
    note: NotRequired[str]
    pending: NotRequired[str]


class CommitCheck(TypedDict, total=False):
    run: int
    paths: list[str]
    content: Content


class CommitVerdict(TypedDict):
    allowed: bool
    refusal: NotRequired[str]
    candidates: NotRequired[list[Run]]


WORKFLOW = Endpoint("workflow", RunId, Runs)
COMMIT_CHECK = Endpoint("commit_check", CommitCheck, CommitVerdict)


def with_content(client: Client, checkout: Checkout, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments of a `workflow` call, with fresh fingerprints in place of any `content` given."""
    given = {name: value for name, value in arguments.items() if name != "content"}
    if checkout.git_folder is None:
        return given
    if given.get("action") == "start":
        return given | {"content": fingerprint_checkout(checkout.root)}
    if given.get("action") != "complete" or given.get("id") is None:
        return given
    files = [repo_relative(str(given["file"]))] if given.get("file") else []
    run = show_run(client, given["id"])
    if run["status"] not in ("running", "blocked") or run.get("job") == "prepare":
        return given  # There may be no worktree to look at, and the broker says why the step cannot be completed.
    folder = run_folder(checkout, run)
    if files and not (folder / files[0]).is_file():
        root = f"the run's worktree, {folder}" if "worktree" in run else "the repository's root"
        raise Invalid(f"file: {files[0]} is no file. Write it first, and give its path from {root}.")
    return given | {"content": _fingerprint(folder, run, files)}


def run_content(client: Client, checkout: Checkout, run_id: int, new_documents: Iterable[str] = ()) -> Content:
    """Return the `content` argument that completes a run's current step."""
    run = show_run(client, run_id)
    return _fingerprint(run_folder(checkout, run), run, new_documents)


def show_run(client: Client, run_id: int) -> Run:
    return client.request(WORKFLOW, RunId(id=run_id), retry_for_s=_RETRY_FOR_S)["runs"][0]


def run_folder(checkout: Checkout, run: Run) -> Path:
    """Return where a run's files are: in its worktree if it has one, wherever the caller is. Raises NotFound."""
    if "worktree" not in run:
        return checkout.root
    if not (worktree := Path(run["worktree"])).joinpath(".git").exists():
        raise NotFound(
            f"The worktree of run {run['id']} is not at {worktree}. Work on the machine that has it. "
            f"If it was deleted, `teamgraph run advance {run['id']}` makes it again from its branch."
        )
    return worktree


def _fingerprint(folder: Path, run: Run, new_documents: Iterable[str]) -> Content:
    documents = [*run.get("documents", []), *new_documents]
    return fingerprint_checkout(folder, run.get("base"), documents, "head" if run.get("commits") else None)


def require_approved_commit(client: Client, checkout: Checkout) -> None:
    """Raise Conflict, with the reason, unless the policy allows what is staged to be committed."""
    root = checkout.root
    verdict = client.request(COMMIT_CHECK, CommitCheck(), retry_for_s=_RETRY_FOR_S)
    refusals = []
    for run in verdict.get("candidates", []):
        content = fingerprint_checkout(root, run.get("base"), run.get("documents", []), "index")
        check = CommitCheck(run=run["id"], paths=list(staged_changes(root, head(root))), content=content)
        verdict = client.request(COMMIT_CHECK, check, retry_for_s=_RETRY_FOR_S)
        if verdict["allowed"]:
            return
        refusals.append(verdict["refusal"])
    if not verdict["allowed"]:
        raise Conflict(" ".join(refusals) or verdict["refusal"])
