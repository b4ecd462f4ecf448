"""The dependencies of ingestion's handlers."""

from dataclasses import dataclass

from teamgraph_ingestion.files.dead_letters import DeadLetterLog
from teamgraph_ingestion.files.indexer import Batch, Indexer
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.work_queue import WorkQueue


@dataclass(frozen=True)
class Ingestion:
    runtime: Runtime
    indexer: Indexer
    dead_letters: DeadLetterLog
    queue: WorkQueue[Batch]
    """The batches that an earlier release queued. They are still indexed, and nothing is added."""
