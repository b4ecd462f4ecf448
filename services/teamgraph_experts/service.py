"""Starts the experts service."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from teamgraph_experts.context import Experts
from teamgraph_experts.questions.queues import ExpertQueues
from teamgraph_experts.settings import ExpertSettings
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.sources import Sources


@asynccontextmanager
async def start(runtime: Runtime) -> AsyncIterator[Experts]:
    yield Experts(runtime, ExpertSettings.load(), Sources("experts"), ExpertQueues(runtime))
