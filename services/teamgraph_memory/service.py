"""The memory service: the only reader and writer of the graph."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from teamgraph_core.local.home import home
from teamgraph_embeddings.embedder import open_embedder
from teamgraph_memory.code.graph import CodeGraph
from teamgraph_memory.context import Memory
from teamgraph_memory.history.log import CommitLogs
from teamgraph_memory.index.announcing import announcing
from teamgraph_memory.index.documents import EmbeddingModels
from teamgraph_memory.index.indexes import open_indexes
from teamgraph_memory.index.throttle import Throttle
from teamgraph_memory.index.vectors import VectorBacklog
from teamgraph_memory.knowledge.model.repository import KnowledgeRepository
from teamgraph_memory.search.engine import SearchEngine
from teamgraph_memory.search.model import load_model
from teamgraph_memory.search.presenter import Presenter
from teamgraph_memory.search.recall import Recaller
from teamgraph_memory.store import open_store
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.settings import cache_folder
from teamgraph_runtime.sources import Sources


@asynccontextmanager
async def start(runtime: Runtime) -> AsyncIterator[Memory]:
    async with (
        open_store(await runtime.bus.deployment_id()) as store,
        open_embedder(cache_folder()) as embedder,
        open_indexes(store, home() / "index", EmbeddingModels.of(embedder)) as indexes,
    ):
        store = announcing(store, runtime.bus, indexes)
        throttle, code = Throttle(indexes), CodeGraph(store)
        search, presenter = SearchEngine(store, indexes, embedder, load_model()), Presenter(store, indexes, code)
        yield Memory(
            runtime,
            store,
            indexes,
            throttle,
            code,
            CommitLogs(store),
            embedder,
            VectorBacklog(runtime, store, indexes, throttle, embedder),
            search,
            presenter,
            Recaller(search, presenter, throttle, runtime.bus),
            KnowledgeRepository(store),
            Sources("memory"),
        )
