"""Forgets a project. It is erased twice: at once, and again once any work in progress must have ended."""

import time

from teamgraph_contracts.models import Model, suggest
from teamgraph_contracts.operations.backup import PROJECT_FORGOTTEN, Erase, ProjectForgotten
from teamgraph_core.errors import NotFound
from teamgraph_maintenance.backup import streams
from teamgraph_maintenance.backup.source import CALLER, SECTION_OPERATIONS
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.context import Runtime

_SECOND_ERASE_DELAY_S = 600


class _PendingErase(Model):
    again_at: float


async def forget_project(runtime: Runtime, project: str) -> None:
    """Unregister and erase a project. This is safe to repeat, and `sweep` finishes it if it is interrupted."""
    projects = await runtime.directory.projects.items()
    if project not in projects and not await _pending(runtime).get(project):
        close = suggest(project, [*projects, *(each.name for each in projects.values())])
        raise NotFound(f"There is no project {project!r}.{close} `teamgraph projects list` shows them.")
    await _pending(runtime).put(project, _PendingErase(again_at=time.time() + _SECOND_ERASE_DELAY_S))
    # From here on the gateway lets no call for the project through.
    await runtime.directory.projects.delete(project)
    await _erase(runtime, project)


async def sweep(runtime: Runtime) -> None:
    for project, pending in (await _pending(runtime).items()).items():
        if pending.again_at < time.time():
            if not await runtime.directory.projects.get(project):
                await _erase(runtime, project)
            await _pending(runtime).delete(project)


def _pending(runtime: Runtime) -> Bucket[_PendingErase]:
    return Bucket(runtime.bus.streams, "TG_FORGETTING", _PendingErase)


async def _erase(runtime: Runtime, project: str) -> None:
    await streams.erase_project(runtime.bus.streams, project)
    for operations in SECTION_OPERATIONS.values():
        await runtime.bus.call(operations.erase, Erase(project=project), CALLER)
    await runtime.bus.publish(PROJECT_FORGOTTEN, ProjectForgotten(id=project))
