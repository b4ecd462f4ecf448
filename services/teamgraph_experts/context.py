"""The dependencies that the experts service's handlers share."""

from dataclasses import dataclass

from teamgraph_contracts.operations.experts import Review
from teamgraph_experts.questions.queues import ExpertQueues
from teamgraph_experts.settings import ExpertSettings
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.sources import Sources


@dataclass(frozen=True)
class Experts:
    runtime: Runtime
    settings: ExpertSettings
    sources: Sources
    queues: ExpertQueues
    reviews: Bucket[Review]
