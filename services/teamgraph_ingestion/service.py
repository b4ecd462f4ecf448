"""Starts the ingestion service."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from teamgraph_ingestion.context import Ingestion
from teamgraph_ingestion.files.dead_letters import DeadLetterLog
from teamgraph_ingestion.files.indexer import Batch, Indexer
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.work_queue import WorkQueue


@asynccontextmanager
async def start(runtime: Runtime) -> AsyncIterator[Ingestion]:
    queue = WorkQueue(runtime, Batch, stream="TG_FILES", subjects="tg.files.>", consumer="ingestion")
    dead_letters = DeadLetterLog(runtime.bus.streams)
    await queue.ensure()
    await dead_letters.ensure()
    yield Ingestion(runtime, Indexer(runtime.bus, dead_letters), dead_letters, queue)
