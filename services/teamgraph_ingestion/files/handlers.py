"""Takes files into the queue, and says how far it has got."""

import asyncio
import time

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import indexing
from teamgraph_contracts.operations.indexing import Backlog, DeadLetters, IndexStatus, Queued
from teamgraph_contracts.operations.status import Report
from teamgraph_core.client.http import CHECKOUT_HEADER
from teamgraph_core.errors import Busy, Invalid
from teamgraph_ingestion.context import Ingestion
from teamgraph_ingestion.files.queue import Batch, queue_subject
from teamgraph_ingestion.files.reading import read_uploads
from teamgraph_ingestion.files.worker import Worker
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Ingestion]()

MAX_QUEUED_BATCHES = 500
_WAIT_S = 5.0
_LOOK_AGAIN_S = 0.5


@routes.handle(indexing.INDEX_FILES)
async def enqueue(ingestion: Ingestion, call: Call, request: indexing.IndexFiles) -> Queued:
    project, checkout, queue = call.caller.project, call.caller.checkout, ingestion.files
    if request.overlay and not checkout:
        raise Invalid(f"An overlay belongs to a checkout. Name yours in the {CHECKOUT_HEADER} header.")
    if await queue.waiting(queue_subject(project)) >= MAX_QUEUED_BATCHES:
        raise Busy(f"This project has {MAX_QUEUED_BATCHES} batches queued, which is the limit. Call index_wait first.")
    policy, received = await ingestion.runtime.directory.policy(project), time.time_ns()
    files, skipped = await asyncio.to_thread(read_uploads, request.files, policy.project.exclude)
    removed = [*request.removed, *skipped]
    batch = Batch(
        project=project, checkout=checkout, overlay=request.overlay, received=received, files=files, removed=removed
    )
    await queue.add(batch, call.key)
    return Queued(batches=await queue.waiting(queue_subject(project, checkout)), skipped=skipped)


@routes.handle(indexing.INDEX_WAIT)
async def wait(ingestion: Ingestion, call: Call, request: indexing.IndexWait) -> Backlog:
    runtime, subject = ingestion.runtime, queue_subject(call.caller.project, call.caller.checkout)
    deadline = time.monotonic() + _WAIT_S
    while True:
        done = ingestion.files.next_done(subject)
        batches = await ingestion.files.waiting(subject)
        if batches <= (request.batches or 0) or runtime.draining.is_set():
            break
        if time.monotonic() > deadline:
            # If the queue stands still because memory is down, this tells the caller so.
            await runtime.bus.call(indexing.INDEX_PLAN, NoArguments(), _on_behalf_of(call.caller))
            break
        await runtime.pause(_LOOK_AGAIN_S, done)
    if batches or request.batches is not None:
        return Backlog(batches=batches)
    settle = indexing.CodeSettle(vectors=request.vectors)
    return await runtime.bus.call(indexing.CODE_SETTLE, settle, _on_behalf_of(call.caller))


@routes.handle(indexing.INDEX_DEAD_LETTERS)
async def dead_letters(ingestion: Ingestion, call: Call, request: NoArguments) -> DeadLetters:
    return DeadLetters(dead_letters=await ingestion.files.dead_letters(call.caller.project))


@routes.handle(indexing.INDEX_STATUS)
async def status(ingestion: Ingestion, call: Call, request: NoArguments) -> IndexStatus:
    figures = await ingestion.runtime.bus.call(indexing.CODE_FIGURES, request, _on_behalf_of(call.caller))
    return IndexStatus(
        **figures.to_wire(),
        batches=await ingestion.files.waiting(queue_subject(call.caller.project)),
        dead_letters=await ingestion.files.dead_letters(call.caller.project),
    )


@routes.on(indexing.BATCH_DONE)
async def wake_waiters(ingestion: Ingestion, fact: indexing.BatchDone) -> None:
    ingestion.files.note_done(fact.subject)


@routes.background
async def index_batches(ingestion: Ingestion) -> None:
    await Worker(ingestion.runtime, ingestion.files).run()


@routes.report
async def report(ingestion: Ingestion) -> Report:
    batches, dead = await ingestion.files.waiting(), await ingestion.files.dead_count()
    notices = [f"Files that could not be indexed: {dead}. `teamgraph call index_status` lists a project's."]
    return Report(notices=notices if dead else [], figures={"file_batches_queued": batches, "dead_letters": dead})


def _on_behalf_of(caller: Caller) -> Caller:
    return Caller.service("ingestion", caller.project).replace(checkout=caller.checkout)
