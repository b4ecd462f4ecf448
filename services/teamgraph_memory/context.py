"""The memory service's dependencies. Only a feature's `handlers.py` imports this, and passes on what is needed."""

import asyncio
from dataclasses import dataclass, field

from teamgraph_contracts.operations.enforcement import Propose
from teamgraph_embeddings.port import Embedder
from teamgraph_memory.code.graph import CodeGraph
from teamgraph_memory.history.log import CommitLogs
from teamgraph_memory.index.indexes import Indexes
from teamgraph_memory.index.throttle import Throttle
from teamgraph_memory.index.vectors import VectorBacklog
from teamgraph_memory.knowledge.model.repository import KnowledgeRepository
from teamgraph_memory.search.engine import SearchEngine
from teamgraph_memory.search.presenter import Presenter
from teamgraph_memory.search.recall import Recaller
from teamgraph_memory.store.port import GraphStore
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.routes import Call
from teamgraph_runtime.sources import Sources


@dataclass(frozen=True)
class Memory:
    runtime: Runtime
    store: GraphStore
    indexes: Indexes
    throttle: Throttle
    code: CodeGraph
    history: CommitLogs
    embedder: Embedder | None
    vectors: VectorBacklog
    search: SearchEngine
    presenter: Presenter
    recall: Recaller
    knowledge: KnowledgeRepository
    sources: Sources
    review_queue: asyncio.Queue[tuple[Call, Propose]] = field(default_factory=lambda: asyncio.Queue(maxsize=32))
    """Sessions that wait for a model to look for unsaved knowledge."""
