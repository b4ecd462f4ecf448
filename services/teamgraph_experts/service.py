"""Starts the experts service."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from teamgraph_contracts.operations.experts import Review
from teamgraph_experts.context import Experts
from teamgraph_experts.questions.queues import ExpertQueues
from teamgraph_experts.settings import ExpertSettings
from teamgraph_runtime.buckets import Bucket
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.sources import Sources

_REVIEW_TTL_S = 30 * 86_400


@asynccontextmanager
async def start(runtime: Runtime) -> AsyncIterator[Experts]:
    reviews = Bucket(runtime.bus.streams, "TG_EXPERT_REVIEWS", Review, ttl_s=_REVIEW_TTL_S)
    yield Experts(runtime, ExpertSettings.load(), Sources("experts"), ExpertQueues(runtime), reviews)
