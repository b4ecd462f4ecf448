"""What ingestion's features share."""

from dataclasses import dataclass

from teamgraph_runtime.context import Runtime


@dataclass(frozen=True)
class Ingestion:
    runtime: Runtime
