"""Forgetting a project. It is erased twice: at once, and again when the work that was under way must have ended."""

import time

from teamgraph_contracts.models import Model, suggest
from teamgraph_contracts.operations.backup import PROJECT_FORGOTTEN, Erase, ProjectForgotten
from teamgraph_core.errors import NotFound
from teamgraph_maintenance.backup import streams
from teamgraph_maintenance.backup.reading import CALLER, KEEPERS
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.context import Runtime

_STRAGGLERS_S = 600


class _Forgetting(Model):
    again_at: float


async def forget(runtime: Runtime, project: str) -> None:
    """Safe to repeat. If it is cut short, `sweep` finishes it."""
    projects = await runtime.directory.projects.items()
    if project not in projects and not await _pending(runtime).get(project):
        close = suggest(project, [*projects, *(each.name for each in projects.values())])
        raise NotFound(f"There is no project {project!r}.{close} `teamgraph projects list` shows them.")
    await _pending(runtime).put(project, _Forgetting(again_at=time.time() + _STRAGGLERS_S))
    # From here on the gateway lets no call for the project through.
    await runtime.directory.projects.delete(project)
    await _erase(runtime, project)


async def sweep(runtime: Runtime) -> None:
    for project, forgetting in (await _pending(runtime).items()).items():
        if forgetting.again_at < time.time():
            if not await runtime.directory.projects.get(project):
                await _erase(runtime, project)
            await _pending(runtime).delete(project)


def _pending(runtime: Runtime) -> Bucket[_Forgetting]:
    return Bucket(runtime.bus.streams, "TG_FORGETTING", _Forgetting)


async def _erase(runtime: Runtime, project: str) -> None:
    await streams.erase_project(runtime.bus.streams, project)
    for keeper in KEEPERS.values():
        await runtime.bus.call(keeper.erase, Erase(project=project), CALLER)
    await runtime.bus.publish(PROJECT_FORGOTTEN, ProjectForgotten(id=project))
