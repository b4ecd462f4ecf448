"""Memory's side of indexing, `code_explore`, and the code graph's upkeep."""

import asyncio
from contextlib import suppress
from datetime import timedelta

from teamgraph_contracts.models import Empty, NoArguments
from teamgraph_contracts.operations import indexing
from teamgraph_contracts.operations.code import CODE_EXPLORE, CodeExplore, Explored
from teamgraph_contracts.operations.indexing import Backlog, CodeFigures, Differences, IndexPlan, Removed
from teamgraph_core.errors import Busy, Unavailable
from teamgraph_memory.code import manifests, upkeep
from teamgraph_memory.code.changes import apply_batch
from teamgraph_memory.code.explore import explore
from teamgraph_memory.code.links import CALL_COUNTS, PENDING, link_pending
from teamgraph_memory.code.outlines import TRACKED
from teamgraph_memory.context import Memory
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()

_LINKING_S = 6.0
_CATCHING_UP_S = 20.0
_VECTOR_WAIT_S = 2.0


@routes.handle(indexing.INDEX_PLAN)
async def plan(memory: Memory, call: Call, request: NoArguments) -> IndexPlan:
    policy = await memory.runtime.directory.policy(call.caller.project)
    return await manifests.read_plan(memory.store, call.caller, policy.project)


@routes.handle(indexing.INDEX_MANIFEST)
async def compare(memory: Memory, call: Call, request: indexing.Manifest) -> Differences:
    code = await memory.code.of(call.caller.project)
    if request.tracked:
        await manifests.track(memory.store, call.caller, await plan(memory, call, NoArguments()), request.tracked)
        return manifests.differences(code.view(TRACKED), request)
    checkout = call.caller.checkout
    if checkout and checkout in code.layers:
        await manifests.keep_overlay(memory.store, call.caller)
    return manifests.differences(code.view(checkout), request)


@routes.handle(indexing.CODE_APPLY)
async def apply(memory: Memory, call: Call, request: indexing.CodeApply) -> Empty:
    if request.overlay:
        await manifests.keep_overlay(memory.store, call.caller)
    await apply_batch(await memory.code.of(call.caller.project), memory.throttle, request, call.caller.checkout)
    return Empty()


@routes.handle(indexing.CODE_SETTLE)
async def settle(memory: Memory, call: Call, request: indexing.CodeSettle) -> Backlog:
    code = await memory.code.of(call.caller.project)
    if await link_pending(code, memory.throttle, _LINKING_S):
        with suppress(TimeoutError):
            async with asyncio.timeout(_CATCHING_UP_S):
                backlog = await _vector_backlog(memory, code.project, request.vectors)
                return backlog.replace(overlay_files=len(code.view(call.caller.checkout).overlay.files))
    return Backlog(linking=True)


@routes.handle(indexing.CODE_FIGURES)
async def figures(memory: Memory, call: Call, request: NoArguments) -> CodeFigures:
    project, view = call.caller.project, await memory.code.view(call.caller)
    tracked = (await plan(memory, call, request)).tracked
    files = list(view.files())
    nodes = await memory.store.get([file.place.file_id for file in files])
    return CodeFigures(
        branch=tracked.branch,
        commit=tracked.commit,
        files=len(files),
        overlay_files=len(view.overlay.files),
        symbols=sum(len(file.definitions) for file in files),
        linking=bool(await memory.store.count(project, PENDING)),
        vectors_pending=await _without_vector(memory, project),
        **{name: sum(node.props.get(name, 0) for node in nodes.values()) for name in CALL_COUNTS},
    )


@routes.handle(CODE_EXPLORE)
async def answer(memory: Memory, call: Call, request: CodeExplore) -> Explored:
    linking = await memory.store.count(call.caller.project, PENDING)
    view = (await memory.code.view(call.caller)).within(call.caller.read_paths)
    explored = await explore(memory.store, view, call.caller, request)
    if linking:
        return explored.replace(
            notices=[*(explored.notices or ()), "Files are being indexed, so links may be missing."]
        )
    return explored


@routes.handle(indexing.CODE_EXPIRE_OVERLAYS)
async def expire_overlays(memory: Memory, call: Call, request: indexing.ExpireOverlays) -> Removed:
    code = await memory.code.of(call.caller.project)
    return Removed(removed=await upkeep.expire_overlays(code, timedelta(seconds=request.idle_s)))


@routes.handle(indexing.CODE_CLEAN_UP)
async def clean_up(memory: Memory, call: Call, request: NoArguments) -> Removed:
    policy = await memory.runtime.directory.policy(call.caller.project)
    return Removed(removed=await upkeep.clean_up(await memory.code.of(call.caller.project), policy.project.exclude))


async def _vector_backlog(memory: Memory, project: str, wait: bool) -> Backlog:
    await memory.indexes.current(project)
    moved_on = memory.indexes.moved_on
    if (pending := await _without_vector(memory, project)) and wait and memory.embedder:
        try:
            # While the model is still being fetched, the caller simply asks again.
            with suppress(TimeoutError):
                await asyncio.wait_for(memory.embedder.for_files.ready(), _VECTOR_WAIT_S)
        except (Unavailable, Busy) as error:
            return Backlog(vectors_pending=pending, notices=[error.message])
        await memory.runtime.pause(_VECTOR_WAIT_S, moved_on)
        pending = await _without_vector(memory, project)
    return Backlog(vectors_pending=pending)


async def _without_vector(memory: Memory, project: str) -> int:
    return int((await memory.indexes.current(project)).without_vector().sum()) if memory.embedder else 0
