"""Describes and runs a task for a model, without importing a model library until then."""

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
class ModelTask(Generic[OutputT]):
    instructions: str
    prompt: str
    output: type[OutputT]
    tools: Sequence[Callable[..., Awaitable[str]]] = ()
    validate: Callable[[OutputT], Awaitable[str]] | None = None
    """Returns what is wrong with an output, or an empty string. The model gets a few tries to correct it."""


async def run_task(task: ModelTask[OutputT], model: str, settings: ExpertSettings) -> tuple[OutputT, Usage]:
    """Run a task and return its output. Raises a TeamgraphError when the model fails or a limit is reached."""
    # Otherwise pydantic-ai prints a banner, and asks its makers for the latest version.
    os.environ.update(PYDANTIC_AI_NO_BANNER="1", PYDANTIC_AI_NO_VERSION_CHECK="1")
    # The import takes seconds, which would stall every lease and request if it ran on the event loop.
    await asyncio.to_thread(importlib.import_module, "teamgraph_experts.models.loop")
    from teamgraph_experts.models.loop import run

    return await run(task, model, settings)
