"""The dependencies of ingestion's handlers."""

from dataclasses import dataclass

from teamgraph_ingestion.files.dead_letters import DeadLetterLog
from teamgraph_ingestion.files.indexer import Indexer
from teamgraph_runtime.context import Runtime


@dataclass(frozen=True)
class Ingestion:
    runtime: Runtime
    indexer: Indexer
    dead_letters: DeadLetterLog
