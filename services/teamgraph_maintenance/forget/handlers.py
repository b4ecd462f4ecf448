"""Forgets a project. It is erased twice: at once, and again once any work in progress must have ended."""

import time

from teamgraph_contracts.models import Empty, Model, suggest
from teamgraph_contracts.operations.backup import (
    PROJECT_FORGET,
    PROJECT_FORGOTTEN,
    Erase,
    ProjectForget,
    ProjectForgotten,
)
from teamgraph_core.errors import NotFound
from teamgraph_maintenance.backup import streams
from teamgraph_maintenance.backup.source import CALLER, SECTION_OPERATIONS
from teamgraph_maintenance.context import Maintenance
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.routes import Call, Routes
from teamgraph_runtime.sources import delete_mirrors

routes = Routes[Maintenance]()
routes.on(PROJECT_FORGOTTEN)(delete_mirrors)

_SECOND_ERASE_DELAY_S = 600
_POLL_S = 60.0


class _PendingErase(Model):
    again_at: float


@routes.handle(PROJECT_FORGET)
async def forget_project(maintenance: Maintenance, call: Call, request: ProjectForget) -> Empty:
    """Unregister and erase a project. This is safe to repeat, and `erase_again` finishes it if it is interrupted."""
    runtime, project = maintenance.runtime, request.id
    projects = await runtime.directory.projects.items()
    if project not in projects and not await _pending(runtime).get(project):
        hint = suggest(project, [*projects, *(each.name for each in projects.values())])
        raise NotFound(f"There is no project {project!r}.{hint} `teamgraph projects list` shows them.")
    await _pending(runtime).put(project, _PendingErase(again_at=time.time() + _SECOND_ERASE_DELAY_S))
    # From here on the gateway lets no call for the project through.
    await runtime.directory.projects.delete(project)
    await _erase(runtime, project)
    return Empty()


@routes.background
async def erase_again(maintenance: Maintenance) -> None:
    runtime = maintenance.runtime
    while not runtime.draining.is_set():
        for project, pending in (await _pending(runtime).items()).items():
            if pending.again_at < time.time():
                if not await runtime.directory.projects.get(project):
                    await _erase(runtime, project)
                await _pending(runtime).delete(project)
        await runtime.pause(_POLL_S)


def _pending(runtime: Runtime) -> Bucket[_PendingErase]:
    return Bucket(runtime.bus.streams, "TG_FORGETTING", _PendingErase)


async def _erase(runtime: Runtime, project: str) -> None:
    await streams.erase_project(runtime.bus.streams, project)
    for operations in SECTION_OPERATIONS.values():
        await runtime.bus.call(operations.erase, Erase(project=project), CALLER)
    await runtime.bus.publish(PROJECT_FORGOTTEN, ProjectForgotten(id=project))
