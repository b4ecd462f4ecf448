"""The user's own `claude` command as a model, for those with a subscription and no key.

Each step is one run with the command's own tools, hooks and MCP servers off. It only names the calls that it wants,
so the same loop, limits and file view apply as with any other model.
"""

import asyncio
import contextlib
import json
import os
import shutil
import signal
import tempfile
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    RetryPromptPart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models.function import AgentInfo, FunctionModel
from pydantic_ai.usage import RequestUsage

from teamgraph_core.errors import Invalid, Unavailable
from teamgraph_runtime.subprocesses import killed_if_orphaned

_FLAGS = (
    "--print",
    "--output-format=json",
    "--tools=",
    "--strict-mcp-config",
    "--no-session-persistence",
    "--disable-slash-commands",
    '--settings={"disableAllHooks":true}',
)
# The command takes `@path` in a prompt as a file to attach, which would bypass the file view.
_ESCAPED_AT = "\N{WORD JOINER}@"
_PROTOCOL = """\
You cannot call these functions directly. To use some, list them in `calls` of your structured output, and their \
results come with the next message. When you are done, put your answer in `answer` and leave `calls` empty."""


class _Call(BaseModel):
    name: str
    arguments: dict[str, Any]


class _Reply(BaseModel):
    calls: list[_Call] = []
    answer: str = ""


class _Result(BaseModel):
    is_error: bool
    result: str = ""
    structured_output: _Reply | None = None
    usage: dict[str, Any] = {}


def claude_command(model: str) -> FunctionModel:
    program = shutil.which("claude")
    if program is None:
        raise Invalid("The model `claude` needs the claude command, logged in, on the PATH of the experts service.")

    async def step(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
        schema = f"--json-schema={json.dumps(_Reply.model_json_schema())}"
        command = [program, *_FLAGS, schema, *([f"--model={model}"] if model else [])]
        result = await _run(command, _system_prompt(info), _transcript(messages))
        reply = result.structured_output or _Reply(answer=result.result)
        reply = _Reply.model_validate_json(reply.model_dump_json().replace(_ESCAPED_AT, "@"))
        sent = sum(count for name, count in result.usage.items() if name.endswith("input_tokens"))
        calls = [ToolCallPart(call.name, call.arguments) for call in reply.calls]
        return ModelResponse(
            parts=calls if calls else [TextPart(reply.answer)],
            usage=RequestUsage(input_tokens=sent, output_tokens=result.usage.get("output_tokens", 0)),
        )

    return FunctionModel(step, model_name="claude")


def _system_prompt(info: AgentInfo) -> str:
    functions = [
        json.dumps({"name": tool.name, "description": tool.description, "arguments": tool.parameters_json_schema})
        for tool in (*info.function_tools, *info.output_tools)
    ]
    ending = "" if info.allow_text_output else f"Finish by listing {info.output_tools[0].name} in `calls`."
    return "\n\n".join([info.instructions or "", "Functions:", *functions, _PROTOCOL, ending])


def _transcript(messages: list[ModelMessage]) -> str:
    entries = []
    for part in (part for message in messages for part in message.parts):
        match part:
            case UserPromptPart():
                entries.append(str(part.content))
            case ToolCallPart():
                entries.append(f"<your_call>{part.tool_name} {part.args_as_json_str()}</your_call>")
            case ToolReturnPart():
                entries.append(f"<result>\n{part.model_response_str()}\n</result>")
            case TextPart():
                entries.append(f"<your_answer>\n{part.content}\n</your_answer>")
            case RetryPromptPart():
                entries.append(f"<objection>\n{part.model_response()}\n</objection>")
    return "\n\n".join(entries).replace("@", _ESCAPED_AT)


async def _run(command: list[str], system_prompt: str, prompt: str) -> _Result:
    # In an empty folder it finds no project's settings or instructions.
    with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.write(system_prompt)
        file.flush()
        process = await asyncio.create_subprocess_exec(
            *command,
            f"--system-prompt-file={file.name}",
            cwd=folder,
            env={
                name: value for name, value in os.environ.items() if not name.startswith(("TEAMGRAPH_", "CLAUDECODE"))
            },
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            start_new_session=True,
        )
        try:
            with killed_if_orphaned(process.pid):
                output, stderr = await process.communicate(prompt.encode(errors="replace"))
        finally:
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
    try:
        result = _Result.model_validate_json(output)
    except ValidationError:
        result = _Result(is_error=True, result=(stderr or output).decode(errors="replace"))
    if result.is_error:
        raise Unavailable(f"The claude command failed: {result.result.strip()[:500] or 'it gave no reason'}")
    return result
