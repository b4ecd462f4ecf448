"""Lists the worktrees that remain, with each one's run, state and size. It starts nothing, and needs no server."""

import contextlib
from collections.abc import Iterable
from typing import Literal

from teamgraph_cli.calls import call
from teamgraph_cli.runs.worktrees.records import WorktreeRecord, all_records, run_key
from teamgraph_cli.runs.worktrees.sizes import measure
from teamgraph_contracts.models import Model, NoArguments
from teamgraph_contracts.operations.projects import PROJECT_LIST
from teamgraph_contracts.operations.workflow import RUN_LIST, Run, RunList
from teamgraph_core.client.credentials import env_token, load_login
from teamgraph_core.client.http import Client
from teamgraph_core.errors import NotFound, TeamgraphError
from teamgraph_core.workspace.checkout import Checkout, find_checkout

State = Literal["running", "blocked", "ready to land", "pull request", "landed", "cancelled", "forgotten", "unknown"]
"""`forgotten` is a run that its server has lost, as after a reset. With `unknown`, that server could not be asked."""
LEFT_OVER: tuple[State, ...] = ("landed", "cancelled", "forgotten")

_MEASURING_S = 1.0
_TIMEOUT_S = 5
_ALL_RUNS = 250


class Worktree(Model):
    run: int
    title: str
    project: str
    state: State
    path: str
    branch: str
    exists: bool
    size_bytes: int
    size_is_exact: bool
    """False for a worktree that was too large to measure in time. It then takes at least `size_bytes`, roughly."""


def list_worktrees(url: str, checkout: Checkout, *, ask_server: bool) -> list[Worktree]:
    """List those of this repository, and of the deployment's other projects that are on this machine."""
    checkouts = [checkout, *(_registered_checkouts(url) if ask_server else [])]
    records = list({record.key: record for each in checkouts for record in all_records(each)}.values())
    found = states(url, records) if ask_server else {}
    return [_describe(record, found.get(record.key, "unknown"), _MEASURING_S / len(records)) for record in records]


def states(url: str, records: Iterable[WorktreeRecord]) -> dict[str, State]:
    """Return the state of each record's run, by key."""
    runs: dict[str, dict[str, Run] | None] = {}
    found: dict[str, State] = {}
    for record in records:
        if record.project not in runs:
            runs[record.project] = _runs_of(url, record.project)
        known = runs[record.project]
        if known and record.key in known:
            found[record.key] = state_of(known[record.key])
        else:
            found[record.key] = "forgotten" if known is not None and record.server == url else "unknown"
    return found


def state_of(run: Run) -> State:
    if run.status != "finished":
        return run.status
    return "landed" if run.landed else "pull request" if run.pull_request else "ready to land"


def _describe(record: WorktreeRecord, state: State, limit_s: float) -> Worktree:
    size = measure(record.folder, limit_s)
    return Worktree(
        **record.model_dump(include={"run", "title", "project", "path", "branch"}),
        state=state,
        exists=record.folder.is_dir(),
        size_bytes=size.bytes if size.is_complete else max(size.bytes, record.first_size_bytes),
        size_is_exact=size.is_complete,
    )


def _client(url: str, project: str = "") -> Client:
    return Client(url, env_token() or load_login(url).token, project=project)


def _registered_checkouts(url: str) -> list[Checkout]:
    with contextlib.suppress(TeamgraphError, OSError):
        projects = call(_client(url), PROJECT_LIST, NoArguments(), timeout_s=_TIMEOUT_S).projects
        return [find_checkout(project.path) for project in projects if project.path]
    return []


def _runs_of(url: str, project: str) -> dict[str, Run] | None:
    """Return a project's runs by key, or None if the server does not say."""
    try:
        runs = call(_client(url, project), RUN_LIST, RunList(limit=_ALL_RUNS), timeout_s=_TIMEOUT_S).runs
    except NotFound:
        return {}
    except TeamgraphError:
        return None
    return {run_key(project, run): run for run in runs}
