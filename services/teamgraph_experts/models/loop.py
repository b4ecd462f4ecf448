"""The tool loop, on pydantic-ai, within bounds on steps, tokens and time."""

import asyncio
import time
from typing import Any

from pydantic_ai import Agent, ModelRetry, RunContext, Tool
from pydantic_ai.exceptions import AgentRunError, UsageLimitExceeded, UserError
from pydantic_ai.usage import RunUsage, UsageLimits

from teamgraph_contracts.operations.experts import Usage
from teamgraph_core.errors import DeadlineExceeded, TooLarge, Unavailable
from teamgraph_experts.models.providers import open_model
from teamgraph_experts.models.task import OutputT, Task
from teamgraph_experts.settings import ExpertSettings

_RETRIES = 2
_CALLS_A_STEP = 4
_LAST_STEP = "This is your last step. Call no tool: answer now with what you have, and say what is still open."


async def run(task: Task[OutputT], model: str, settings: ExpertSettings) -> tuple[OutputT, Usage]:
    started, spent = time.monotonic(), RunUsage()
    limits = UsageLimits(
        request_limit=settings.expert_steps,
        tool_calls_limit=_CALLS_A_STEP * settings.expert_steps,
        total_tokens_limit=settings.expert_tokens,
    )

    def used() -> str:
        return f"It used {spent.requests} steps and {spent.total_tokens:,} tokens."

    agent = _agent(task, settings)
    try:
        async with asyncio.timeout(settings.expert_timeout_s), await asyncio.to_thread(open_model, model) as opened:
            result = await agent.run(task.prompt, model=opened, usage_limits=limits, usage=spent)
    except TimeoutError:
        raise DeadlineExceeded(
            f"{model} had no answer within {settings.expert_timeout_s:g} s. {used()} "
            "Ask a narrower question, or raise TEAMGRAPH_EXPERT_TIMEOUT_S."
        ) from None
    except UsageLimitExceeded as error:
        raise TooLarge(
            f"{model} had no answer within {settings.expert_steps} steps and {settings.expert_tokens:,} tokens. "
            f"{used()} Ask a narrower question, or raise TEAMGRAPH_EXPERT_STEPS or TEAMGRAPH_EXPERT_TOKENS."
        ) from error
    except (AgentRunError, UserError) as error:
        raise Unavailable(f"{model} failed: {str(error)[:500].rstrip('.')}. {used()}") from error
    seconds = round(time.monotonic() - started, 1)
    return result.output, Usage(
        steps=spent.requests, input_tokens=spent.input_tokens, output_tokens=spent.output_tokens, seconds=seconds
    )


def _agent(task: Task[OutputT], settings: ExpertSettings) -> Agent[None, OutputT]:
    tools: list[Tool[None]] = [Tool(tool, takes_ctx=False) for tool in task.tools]
    agent = Agent(output_type=task.output, instructions=task.instructions, tools=tools, retries=_RETRIES)

    @agent.instructions
    def hurry(context: RunContext[Any]) -> str | None:
        # Each step sends everything again, so the next one costs more than the average so far.
        usage = context.usage
        tokens_run_out = usage.total_tokens * (1 + 5 / max(usage.requests, 1)) > settings.expert_tokens
        return _LAST_STEP if task.tools and (usage.requests + 1 >= settings.expert_steps or tokens_run_out) else None

    @agent.output_validator
    async def examine(context: RunContext[Any], output: OutputT) -> OutputT:
        may_retry = context.retry < _RETRIES and context.usage.requests < settings.expert_steps
        if task.objection and may_retry and (objection := await task.objection(output)):
            raise ModelRetry(objection)
        return output

    return agent
