"""What every feature of the memory service works with."""

from dataclasses import dataclass

from teamgraph_embeddings.port import Embedder
from teamgraph_memory.code.graph import CodeGraph
from teamgraph_memory.index.indexes import Indexes
from teamgraph_memory.knowledge.library import Library
from teamgraph_memory.search.recalls import RecallLog
from teamgraph_memory.store.port import GraphStore
from teamgraph_runtime.context import Runtime


@dataclass(frozen=True)
class Memory:
    runtime: Runtime
    store: GraphStore
    indexes: Indexes
    code: CodeGraph
    embedder: Embedder | None
    recalls: RecallLog
    library: Library
