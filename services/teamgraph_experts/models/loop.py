"""The tool loop, on pydantic-ai, within limits on steps, tokens and time."""

import asyncio
import time
from typing import Any

from pydantic_ai import Agent, ModelRetry, ModelSettings, RunContext, Tool
from pydantic_ai.exceptions import AgentRunError, UsageLimitExceeded, UserError
from pydantic_ai.usage import RunUsage, UsageLimits

from teamgraph_contracts.operations.experts import Usage
from teamgraph_core.errors import DeadlineExceeded, TooLarge, Unavailable
from teamgraph_experts.models.providers import open_model
from teamgraph_experts.models.task import ModelTask, OutputT
from teamgraph_experts.settings import ExpertSettings

_RETRIES = 2
_CALLS_PER_STEP = 4
_LAST_STEP = "This is your last step. Call no tool: answer now with what you have, and say what is still open."


async def run(task: ModelTask[OutputT], model: str, settings: ExpertSettings) -> tuple[OutputT, Usage]:
    started, spent = time.monotonic(), RunUsage()
    limits = UsageLimits(
        request_limit=settings.expert_steps,
        tool_calls_limit=_CALLS_PER_STEP * settings.expert_steps,
        total_tokens_limit=settings.expert_tokens,
    )

    def used() -> str:
        return f"It used {spent.requests} steps, {spent.tool_calls} tool calls and {spent.total_tokens:,} tokens."

    agent, opened = _agent(task, settings), await asyncio.to_thread(open_model, model)
    try:
        async with asyncio.timeout(settings.expert_timeout_s), opened:
            result = await agent.run(task.prompt, model=opened, usage_limits=limits, usage=spent)
    except TimeoutError:
        raise DeadlineExceeded(
            f"{model} had no answer within {settings.expert_timeout_s:g} s. {used()} "
            "Ask a narrower question, or raise TEAMGRAPH_EXPERT_TIMEOUT_S."
        ) from None
    except UsageLimitExceeded as error:
        raise TooLarge(
            f"{model} had no answer within {limits.request_limit} steps, {limits.tool_calls_limit} tool calls and "
            f"{limits.total_tokens_limit:,} tokens. {used()} "
            "Ask a narrower question, or raise TEAMGRAPH_EXPERT_STEPS or TEAMGRAPH_EXPERT_TOKENS."
        ) from error
    except (AgentRunError, UserError) as error:
        where = f" at {opened.base_url}" if opened.base_url else ""
        raise Unavailable(f"{model}{where} failed: {str(error)[:500].rstrip('.')}. {used()}") from error
    if result.response.finish_reason == "length":
        raise TooLarge(
            f"The answer of {model} was cut off. {used()} Ask a narrower question, or give the model a longer context."
        )
    seconds = round(time.monotonic() - started, 1)
    return result.output, Usage(
        steps=spent.requests, input_tokens=spent.input_tokens, output_tokens=spent.output_tokens, seconds=seconds
    )


def _agent(task: ModelTask[OutputT], settings: ExpertSettings) -> Agent[None, OutputT]:
    def must_answer(context: RunContext[Any]) -> bool:
        return bool(task.tools) and _is_last_step(context.usage, settings)

    tools: list[Tool[None]] = [Tool(tool, takes_ctx=False) for tool in task.tools]
    agent = Agent(
        output_type=task.output,
        instructions=task.instructions,
        tools=tools,
        retries=_RETRIES,
        model_settings=lambda context: ModelSettings(tool_choice="none") if must_answer(context) else ModelSettings(),
    )

    @agent.instructions
    def last_step_instructions(context: RunContext[Any]) -> str | None:
        return _LAST_STEP if must_answer(context) else None

    @agent.output_validator
    async def validate(context: RunContext[Any], output: OutputT) -> OutputT:
        may_retry = context.retry < _RETRIES and context.usage.requests < settings.expert_steps
        if task.validate and may_retry and (problem := await task.validate(output)):
            raise ModelRetry(problem)
        return output

    return agent


def _is_last_step(spent: RunUsage, settings: ExpertSettings) -> bool:
    """Return whether another round of tool calls could leave no room for the answer, and so waste the run."""
    steps = max(spent.requests, 1)
    return (
        spent.requests + 1 >= settings.expert_steps
        or spent.tool_calls * (1 + 2 / steps) > _CALLS_PER_STEP * settings.expert_steps
        # Each step sends everything again, so the next two cost some five times the average so far.
        or spent.total_tokens * (1 + 5 / steps) > settings.expert_tokens
    )
