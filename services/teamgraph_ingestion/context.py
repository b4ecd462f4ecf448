"""What ingestion's features share."""

from dataclasses import dataclass

from teamgraph_ingestion.files.queue import FileQueue
from teamgraph_runtime.context import Runtime


@dataclass(frozen=True)
class Ingestion:
    runtime: Runtime
    files: FileQueue
