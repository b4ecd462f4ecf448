"""Indexes a project from its registered checkout or its git URL, the way `teamgraph index` does."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import cast

from teamgraph_contracts.catalog import operations
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.indexing import CODE_FIGURES, CodeFigures
from teamgraph_contracts.operations.maintenance import Findings
from teamgraph_contracts.operations.projects import Project
from teamgraph_core.client.credentials import project_id
from teamgraph_core.client.http import Endpoint, ReplyT, RequestT
from teamgraph_core.errors import NotFound, Unavailable
from teamgraph_core.indexing.endpoints import Requester
from teamgraph_core.indexing.history import sync_history
from teamgraph_core.indexing.sync import Synced, sync, sync_mirror
from teamgraph_core.workspace.checkout import Checkout, find_checkout
from teamgraph_maintenance.cycle.context import TaskContext
from teamgraph_runtime.sources import Sources

_INDEX_KEPT = "The index is kept as it was."


async def reindex(context: TaskContext) -> Findings:
    project, indexed = context.project, await context.call(CODE_FIGURES, NoArguments())
    if not (project.path or project.git_url):
        return Findings(
            notices=["The project has no registered path or git URL, so only `teamgraph index` updates it."]
        )
    # A project is registered wherever a client starts, which may be a folder that nobody wants indexed.
    if not (indexed.files or indexed.commit or (context.is_requested and _is_repository(project))):
        return Findings(notices=["No code is indexed yet. After `teamgraph index`, the cycle keeps it up to date."])
    try:
        source = await Sources("maintenance").open(_on_branch(project, indexed.branch))
    except NotFound:
        return Findings(problems=[f"The registered path {project.path} is missing. {_INDEX_KEPT}"])
    except Unavailable as error:
        return Findings(problems=[f"{error.message} {_INDEX_KEPT}"])
    if source.notice:
        return Findings(problems=[f"{source.notice} {_INDEX_KEPT}"])
    checkout = find_checkout(source.root)
    if not project.path or source.root != Path(project.path).resolve():
        findings = await _sync(context, checkout, sync_mirror)
        missing = f"The registered path {project.path} is missing, so the files came from {project.git_url}."
        return findings.replace(notices=[missing] if project.path else [])
    if problem := await asyncio.to_thread(_checkout_problem, project, source.root, checkout, indexed):
        return Findings(problems=[f"The registered path {project.path} {problem}. {_INDEX_KEPT}"])
    return await _sync(context, checkout, partial(sync, parallel_uploads=1))


def _is_repository(project: Project) -> bool:
    return bool(project.git_url or (project.path and Path(project.path, ".git").exists()))


def _on_branch(project: Project, tracked: str) -> Project:
    """Return the project with its branch set, since the origin's default need not be the tracked one."""
    section = project.policy.project
    return project.replace(policy=project.policy.replace(project=section.replace(branch=section.branch or tracked)))


def _checkout_problem(project: Project, root: Path, checkout: Checkout, indexed: CodeFigures) -> str | None:
    """Return why a folder cannot be trusted to be the project, as when its disk is not mounted."""
    if not any(root.iterdir()):
        return "is empty"
    if checkout.root != root or (indexed.commit and not checkout.git("rev-parse", "--verify", "HEAD^{commit}")):
        return "is no longer a repository that git can read"
    return None if project_id(checkout) == project.id else "now holds another project"


class _BusClient:
    """Lets the indexer, which blocks and so runs in threads, make its requests through the event loop."""

    def __init__(self, context: TaskContext, checkout: Checkout) -> None:
        self._call = partial(context.call, checkout=checkout.id)
        self._loop = asyncio.get_running_loop()
        self.is_closed = False

    def request(self, endpoint: Endpoint[RequestT, ReplyT], arguments: RequestT, *, timeout_s: float = 0) -> ReplyT:
        """Call an endpoint's operation. The operation's own timeout applies."""
        if self.is_closed:
            raise Unavailable("The cycle was interrupted.")
        operation = operations()[endpoint.name]
        reply = asyncio.run_coroutine_threadsafe(self._call(operation, operation.request.parse(arguments)), self._loop)
        return cast(ReplyT, reply.result().to_wire())


async def _sync(context: TaskContext, checkout: Checkout, index: Callable[[Requester, Checkout], Synced]) -> Findings:
    client = _BusClient(context, checkout)
    try:
        synced = await asyncio.to_thread(index, client, checkout)
        history = await asyncio.to_thread(sync_history, client, checkout)
    finally:
        client.is_closed = True
    # A file that fails is sent in every cycle, which changes nothing. The last step lists it.
    files = {"files_indexed": max(synced.sent - len(synced.failed), 0), "files_removed": synced.removed}
    # Commits are not counted as a change, which would have the agents asked to verify their files and notes.
    return Findings(changed=files, checked={"commits": history.commits})
