"""The experts service: model-driven investigators with a lasting context of their own."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from teamgraph_experts.context import Experts
from teamgraph_experts.questions.desks import Desks
from teamgraph_experts.settings import ExpertSettings
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.sources import Sources


@asynccontextmanager
async def start(runtime: Runtime) -> AsyncIterator[Experts]:
    yield Experts(runtime, ExpertSettings.load(), Sources("experts"), Desks(runtime))
