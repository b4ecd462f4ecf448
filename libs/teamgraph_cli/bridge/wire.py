"""MCP messages as standard streams carry them, and as Streamable HTTP does."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from teamgraph_core.client.http import ERROR_META, KEY_META
from teamgraph_core.errors import DeadlineExceeded, Unavailable

Message = dict[str, Any]

PARSE_ERROR, INVALID_REQUEST, INTERNAL_ERROR = -32700, -32600, -32603
_REVISION_META = "io.modelcontextprotocol/protocolVersion"


def headers_for(request: Message, negotiated: str) -> dict[str, str]:
    """Return the HTTP headers. From revision 2026-07-28 a request names its own; before that, `initialize` does."""
    headers = {"Accept": "application/json, text/event-stream", "Mcp-Method": quote(request["method"])}
    if name := _member(request, "params").get("name"):
        headers["Mcp-Name"] = quote(str(name))
    if revision := meta(request).get(_REVISION_META) or negotiated:
        headers["MCP-Protocol-Version"] = quote(str(revision))
    return headers


def with_idempotency_key(request: Message, key: str) -> Message:
    """Make a tool call take effect once, however often it is sent."""
    if request["method"] != "tools/call":
        return request
    return request | {"params": _member(request, "params") | {"_meta": {KEY_META: key} | meta(request)}}


def arguments_of(request: Message, tool: str) -> Message | None:
    """Return the arguments, or None unless the request calls this tool."""
    params = _member(request, "params")
    return _member(params, "arguments") if request["method"] == "tools/call" and params.get("name") == tool else None


def reply_in(response: Message) -> Message:
    """Return what a tool replied, which is empty if it failed."""
    return _member(_member(response, "result"), "structuredContent")


def with_reply(response: Message, reply: Mapping[str, Any]) -> Message:
    """Replace a tool's reply, both as text and in its structured form."""
    text = json.dumps(reply, ensure_ascii=False, separators=(",", ":"))
    result = {"content": [{"type": "text", "text": text}], "structuredContent": reply}
    return response | {"result": _member(response, "result") | result}


def messages_in(body: bytes) -> list[Message]:
    """Return the JSON-RPC messages of a JSON body or an event stream."""
    frames = [body] if body.lstrip().startswith(b"{") else _event_data(body)
    try:
        parsed = [json.loads(frame) for frame in frames if frame.strip()]
    except ValueError:
        return []
    return [message for message in parsed if isinstance(message, dict) and "jsonrpc" in message]


def is_transient_failure(response: Message) -> bool:
    return _member(_member(response, "result"), "_meta").get(ERROR_META) in (Unavailable.code, DeadlineExceeded.code)


def session_of(request: Message) -> str | None:
    """Return the calling session, which Codex names in each tool call."""
    session = _member(meta(request), "x-codex-turn-metadata").get("session_id")
    return session if isinstance(session, str) else None


def failure(request: Message, text: str) -> Message:
    """Return an error response. That of a tool call is a result, so that the model reads why."""
    if request["method"] != "tools/call":
        return protocol_error(request["id"], INTERNAL_ERROR, text)
    result = {"content": [{"type": "text", "text": text}], "isError": True}
    kind = {"resultType": "complete"} if _REVISION_META in meta(request) else {}
    return {"jsonrpc": "2.0", "id": request["id"], "result": result | kind}


def protocol_error(request_id: object, code: int, text: str) -> Message:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": text}}


def meta(request: Message) -> Message:
    return _member(_member(request, "params"), "_meta")


def _member(message: Message, name: str) -> Message:
    return value if isinstance(value := message.get(name), dict) else {}


def _event_data(stream: bytes) -> list[bytes]:
    events = stream.replace(b"\r\n", b"\n").split(b"\n\n")
    return [b"\n".join(line[5:] for line in event.split(b"\n") if line.startswith(b"data:")) for event in events]
