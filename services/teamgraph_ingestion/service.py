"""Starts the ingestion service."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from teamgraph_ingestion.context import Ingestion
from teamgraph_ingestion.files.dead_letters import DeadLetterLog
from teamgraph_ingestion.files.indexer import Indexer
from teamgraph_runtime.context import Runtime


@asynccontextmanager
async def start(runtime: Runtime) -> AsyncIterator[Ingestion]:
    dead_letters = DeadLetterLog(runtime.bus.streams)
    await dead_letters.ensure()
    yield Ingestion(runtime, Indexer(runtime.bus, dead_letters), dead_letters)
