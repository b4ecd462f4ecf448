"""A scripted model on loopback that speaks the Anthropic, OpenAI Responses and Gemini APIs."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Use:
    """A tool call. `arguments` is text for a free-form tool, and `namespace` is how Codex names an MCP server."""

    tool: str
    arguments: dict | str
    namespace: str | None = None


class ScriptedModel(ThreadingHTTPServer):
    """Answers each request of the agent's loop with the next step, and then with "Done.".

    A step is text, a `Use`, or a function that makes one from the request's text. Side requests, such as for a
    title, take no step.
    """

    def __init__(self, steps=()):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.steps = list(steps)
        self.requests = []
        self.changed = threading.Condition()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def saw(self, text):
        return any(text in request for request in self.requests)

    def await_request(self, text, timeout_s=90):
        with self.changed:
            return self.changed.wait_for(lambda: self.saw(text), timeout_s)

    def answer(self, request, _client):
        with self.changed:
            self.requests.append(request)
            step = self.steps.pop(0) if self.steps else "Done."
            self.changed.notify_all()
            return (step(request) if callable(step) else step), len(self.requests)

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that is stopped hangs up in the middle of a request."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "count" in self.path.lower():
            return self._send("application/json", json.dumps({"input_tokens": 100, "totalTokens": 100}))
        # Codex asks for a session's title with an output format.
        in_loop = not body.get("text", {}).get("format") if "/responses" in self.path else body.get("tools")
        client = "claude" if "/messages" in self.path else "codex" if "/responses" in self.path else "gemini"
        step, number = self.server.answer("\n".join(_strings(body)), client) if in_loop else ("Done.", 0)
        events = {"claude": _anthropic, "codex": _openai, "gemini": _gemini}[client](step, number)
        if ":generateContent" in self.path:
            return self._send("application/json", json.dumps(events[0]))
        names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
        frames = [f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True)]
        return self._send("text/event-stream", "".join(frames))

    def _send(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _anthropic(step, number):
    if isinstance(step, Use):
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step.tool, "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}, "tool_use"
    else:
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    return [
        {"type": "message_start", "message": {**message, "stop_reason": None, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(step, number):
    if not isinstance(step, Use):
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": step.tool, "input": step.arguments}
    else:
        item = {"type": "function_call", "call_id": f"call_{number}", "name": step.tool}
        item |= {"arguments": json.dumps(step.arguments)} | ({"namespace": step.namespace} if step.namespace else {})
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]


def _gemini(step, _number):
    part = {"functionCall": {"name": step.tool, "args": step.arguments}} if isinstance(step, Use) else {"text": step}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    return [{"candidates": [candidate], "usageMetadata": usage}]
