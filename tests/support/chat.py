"""A scripted model behind the Anthropic Messages API and OpenAI's Chat Completions."""

import json
from typing import NamedTuple

from tests.support.provider import Provider

USAGE = {"input_tokens": 100, "output_tokens": 10}


class Call(NamedTuple):
    tool: str
    arguments: dict


class CutOff(str):
    """Text that ends because the model ran out of room."""


class Chat(Provider):
    """Answers with the next step of its script: text, a `Call`, an HTTP status, or a function that returns one."""

    def __init__(self):
        super().__init__()
        self.script = []
        self.requests = []
        """Each request's body, as JSON text."""

    def environment(self):
        keys = dict.fromkeys(["ANTHROPIC_API_KEY", "OPENAI_API_KEY"], "dummy")
        urls = dict.fromkeys(["ANTHROPIC_BASE_URL", "OLLAMA_BASE_URL"], self.url)
        return {"OPENAI_BASE_URL": f"{self.url}/v1", **urls, **keys}

    def will(self, *steps):
        self.script, self.requests = list(steps), []

    def answer(self, path, headers, body):
        if not path.startswith("/v1/"):
            return 404, {"error": {"message": "Not found"}}
        self.requests.append(request := json.dumps(body, ensure_ascii=False))
        step = self.script.pop(0) if self.script else 400
        step = step(request) if callable(step) else step
        if isinstance(step, int):
            return step, {"type": "error", "error": {"type": "api_error", "message": f"Scripted failure {step}"}}
        id = f"call_{len(self.requests)}"
        return 200, _anthropic(step, id, body) if path.startswith("/v1/messages") else _openai(step, id, body)


def _anthropic(step, id, body):
    if isinstance(step, Call):
        block, reason = {"type": "tool_use", "id": id, "name": step.tool, "input": step.arguments}, "tool_use"
    else:
        block, reason = {"type": "text", "text": step}, "max_tokens" if isinstance(step, CutOff) else "end_turn"
    message = {"id": id, "type": "message", "role": "assistant", "model": body["model"], "usage": USAGE}
    return {**message, "content": [block], "stop_reason": reason}


def _openai(step, id, body):
    if isinstance(step, Call):
        call = {"id": id, "type": "function", "function": {"name": step.tool, "arguments": json.dumps(step.arguments)}}
        message, reason = {"content": None, "tool_calls": [call]}, "tool_calls"
    else:
        message, reason = {"content": step}, "length" if isinstance(step, CutOff) else "stop"
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return {
        "id": id,
        "object": "chat.completion",
        "created": 1,
        "model": body["model"],
        "choices": [choice],
        "usage": usage,
    }
