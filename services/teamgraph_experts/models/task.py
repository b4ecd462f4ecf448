"""A job for a model, in terms that need no model library."""

import asyncio
import importlib
import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from teamgraph_contracts.operations.experts import Usage
from teamgraph_experts.settings import ExpertSettings

OutputT = TypeVar("OutputT")


@dataclass(frozen=True)
class Task(Generic[OutputT]):
    instructions: str
    prompt: str
    output: type[OutputT]
    tools: Sequence[Callable[..., Awaitable[str]]] = ()
    objection: Callable[[OutputT], Awaitable[str]] | None = None
    """Says what is wrong with an output, if anything. The model then gets a few more tries."""


async def perform(task: Task[OutputT], model: str, settings: ExpertSettings) -> tuple[OutputT, Usage]:
    """Raises a TeamgraphError when the model fails or a bound is reached."""
    # Otherwise pydantic-ai prints a banner, and asks its makers for the latest version.
    os.environ.update(PYDANTIC_AI_NO_BANNER="1", PYDANTIC_AI_NO_VERSION_CHECK="1")
    # The import takes seconds, which would stall every lease and request if it ran on the event loop.
    await asyncio.to_thread(importlib.import_module, "teamgraph_experts.models.loop")
    from teamgraph_experts.models.loop import run

    return await run(task, model, settings)
