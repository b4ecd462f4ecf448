"""Indexes uploads, and reports on the index."""

import asyncio
import time

from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import indexing
from teamgraph_contracts.operations.indexing import Backlog, DeadLetters, IndexProgress, IndexStatus, Uploaded
from teamgraph_contracts.operations.status import Report
from teamgraph_core.client.http import CHECKOUT_HEADER
from teamgraph_core.errors import Invalid
from teamgraph_core.indexing.skipping import reason_by_path
from teamgraph_ingestion.context import Ingestion
from teamgraph_ingestion.files.indexer import OUTAGES, Batch, service_caller
from teamgraph_ingestion.files.reading import read_uploads
from teamgraph_runtime.retries import retry
from teamgraph_runtime.routes import Call, Routes
from teamgraph_runtime.streams import subject_token
from teamgraph_runtime.work_queue import consume

routes = Routes[Ingestion]()

_QUEUE = "TG_FILES"
"""The batches that an earlier release queued. They are still indexed, and nothing is added."""
_QUEUE_WAIT_S = 5.0
_QUEUE_POLL_S = 0.2


@routes.handle(indexing.INDEX_FILES)
async def upload(ingestion: Ingestion, call: Call, request: indexing.IndexFiles) -> Uploaded:
    project, checkout = call.caller.project, call.caller.checkout
    if request.overlay and not checkout:
        raise Invalid(f"An overlay belongs to a checkout. Name yours in the {CHECKOUT_HEADER} header.")
    exclude = (await ingestion.runtime.directory.policy(project)).project.exclude
    received = time.time_ns()
    reasons = {file.path: reason for file in request.files if (reason := reason_by_path(file.path, exclude))}
    files, skipped = await asyncio.to_thread(read_uploads, [file for file in request.files if file.path not in reasons])
    reasons |= {file.path: file.reason for file in skipped}
    batch = Batch(
        project=project,
        checkout=checkout,
        overlay=request.overlay,
        received=received,
        files=files,
        removed=[*request.removed, *reasons],
        skipped=skipped,
    )
    return Uploaded(skipped=reasons, failed=await ingestion.indexer.index(batch))


@routes.handle(indexing.INDEX_WAIT)
async def wait(ingestion: Ingestion, call: Call, request: indexing.IndexWait) -> IndexProgress:
    runtime, caller = ingestion.runtime, service_caller(call.caller.project, call.caller.checkout)
    subject = f"tg.files.{subject_token(caller.project)}.{subject_token(caller.checkout)}"
    deadline = time.monotonic() + _QUEUE_WAIT_S
    while (batches := await runtime.bus.streams.count(_QUEUE, subject)) > (request.batches or 0):
        if time.monotonic() > deadline or runtime.draining.is_set():
            break
        await runtime.pause(_QUEUE_POLL_S)
    backlog = Backlog(batches=batches)
    if not batches and request.batches is None:
        backlog = await runtime.bus.call(indexing.CODE_SETTLE, indexing.CodeSettle(vectors=request.vectors), caller)
    return IndexProgress(**backlog.to_wire(), plan=await runtime.bus.call(indexing.INDEX_PLAN, NoArguments(), caller))


@routes.handle(indexing.INDEX_DEAD_LETTERS)
async def dead_letters(ingestion: Ingestion, call: Call, request: NoArguments) -> DeadLetters:
    return DeadLetters(dead_letters=await ingestion.dead_letters.read(call.caller.project))


@routes.handle(indexing.INDEX_STATUS)
async def status(ingestion: Ingestion, call: Call, request: NoArguments) -> IndexStatus:
    caller = service_caller(call.caller.project, call.caller.checkout)
    figures = await ingestion.runtime.bus.call(indexing.CODE_FIGURES, request, caller)
    return IndexStatus(
        **figures.to_wire(),
        batches=await ingestion.runtime.bus.streams.count(_QUEUE, f"tg.files.{subject_token(caller.project)}.*"),
        dead_letters=await ingestion.dead_letters.read(caller.project),
    )


@routes.background
async def index_queued_batches(ingestion: Ingestion) -> None:
    async def index(job: bytes) -> None:
        batch = Batch.model_validate_json(job)
        await retry(lambda: ingestion.indexer.index(batch), on=OUTAGES, pause_s=1)

    await consume(ingestion.runtime, index, stream=_QUEUE, subjects="tg.files.>", consumer="ingestion")


@routes.report
async def report(ingestion: Ingestion) -> Report:
    batches = await ingestion.runtime.bus.streams.count(_QUEUE) + ingestion.indexer.batches_in_progress
    dead = await ingestion.dead_letters.count()
    notices = [f"Files that could not be indexed: {dead}. `teamgraph call index_status` lists a project's."]
    return Report(notices=notices if dead else [], figures={"file_batches_queued": batches, "dead_letters": dead})
