"""Starts the ingestion service."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from teamgraph_ingestion.context import Ingestion
from teamgraph_runtime.context import Runtime


@asynccontextmanager
async def start(runtime: Runtime) -> AsyncIterator[Ingestion]:
    yield Ingestion(runtime)
