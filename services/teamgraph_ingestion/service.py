"""Starts the ingestion service."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from teamgraph_ingestion.context import Ingestion
from teamgraph_ingestion.files.queue import FileQueue
from teamgraph_runtime.context import Runtime


@asynccontextmanager
async def start(runtime: Runtime) -> AsyncIterator[Ingestion]:
    files = FileQueue(runtime.bus)
    await files.prepare()
    yield Ingestion(runtime, files)
