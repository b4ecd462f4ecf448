"""Memory's side of indexing, and the code graph's upkeep."""

import asyncio
import time
from contextlib import suppress
from datetime import timedelta

from teamgraph_contracts.models import Empty, NoArguments
from teamgraph_contracts.operations import indexing
from teamgraph_contracts.operations.indexing import Backlog, CodeFigures, Differences, IndexPlan, Removed
from teamgraph_core.errors import Busy, Unavailable
from teamgraph_memory.code import cleanup, manifests
from teamgraph_memory.code.changes import apply_batch
from teamgraph_memory.code.links import CALL_COUNTS, PENDING, link_pending
from teamgraph_memory.code.outlines import TRACKED
from teamgraph_memory.context import Memory
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()

_LINKING_S = 6.0
_CATCHING_UP_S = 20.0
_VECTOR_WAIT_S = 2.0
_IDLE_S = 2.0


@routes.handle(indexing.INDEX_PLAN)
async def plan(memory: Memory, call: Call, request: NoArguments) -> IndexPlan:
    policy = await memory.runtime.directory.policy(call.caller.project)
    return await manifests.read_plan(memory.store, call.caller, policy.project)


@routes.handle(indexing.INDEX_MANIFEST)
async def compare(memory: Memory, call: Call, request: indexing.Manifest) -> Differences:
    code = await memory.code.of(call.caller.project)
    checkout = TRACKED if request.tracked else call.caller.checkout
    if request.tracked:
        await manifests.track(memory.store, call.caller, await plan(memory, call, NoArguments()), request.tracked)
    elif checkout and checkout in code.layers:
        await manifests.keep_overlay(memory.store, call.caller)
    return await manifests.compare(memory.store, code.view(checkout), request)


@routes.handle(indexing.CODE_APPLY)
async def apply(memory: Memory, call: Call, request: indexing.CodeApply) -> Empty:
    if request.overlay:
        await manifests.keep_overlay(memory.store, call.caller)
    await apply_batch(await memory.code.of(call.caller.project), memory.throttle, request, call.caller.checkout)
    await manifests.record_skipped(memory.store, call.caller.project, request.skipped)
    return Empty()


@routes.handle(indexing.CODE_SETTLE)
async def settle(memory: Memory, call: Call, request: indexing.CodeSettle) -> Backlog:
    code = await memory.code.of(call.caller.project)
    if await link_pending(code, memory.throttle, _LINKING_S):
        with suppress(TimeoutError):
            async with asyncio.timeout(_CATCHING_UP_S):
                pending, notices = await memory.vectors.count(code.project), []
                if pending and request.vectors:
                    try:
                        pending = await memory.vectors.wait(code.project, _VECTOR_WAIT_S)
                    except (Unavailable, Busy) as error:
                        notices.append(error.message)
                overlay = code.view(call.caller.checkout).overlay
                return Backlog(vectors_pending=pending, overlay_files=len(overlay.files), notices=notices)
    return Backlog(linking=True)


@routes.background
async def link_idle_projects(memory: Memory) -> None:
    """Link the files of a client that left without asking for that."""
    while not memory.runtime.draining.is_set():
        await memory.runtime.pause(_IDLE_S)
        for code in list(memory.code.projects.values()):
            if (written := code.last_write) and time.monotonic() - written > _IDLE_S:
                is_linked = await link_pending(code, memory.throttle, _LINKING_S)
                if is_linked and code.last_write == written:
                    code.last_write = None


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
        vectors_pending=await memory.vectors.count(project),
        **{name: sum(node.props.get(name, 0) for node in nodes.values()) for name in CALL_COUNTS},
    )


@routes.handle(indexing.CODE_EXPIRE_OVERLAYS)
async def expire_overlays(memory: Memory, call: Call, request: indexing.ExpireOverlays) -> Removed:
    code = await memory.code.of(call.caller.project)
    return Removed(removed=await cleanup.expire_overlays(code, timedelta(seconds=request.idle_s)))


@routes.handle(indexing.CODE_DROP_OVERLAY)
async def drop_overlay(memory: Memory, call: Call, request: indexing.DropOverlay) -> Removed:
    return Removed(removed=await cleanup.drop_overlay(await memory.code.of(call.caller.project), request.checkout))


@routes.handle(indexing.CODE_CLEAN_UP)
async def clean_up(memory: Memory, call: Call, request: NoArguments) -> Removed:
    policy = await memory.runtime.directory.policy(call.caller.project)
    return Removed(removed=await cleanup.clean_up(await memory.code.of(call.caller.project), policy.project.exclude))
