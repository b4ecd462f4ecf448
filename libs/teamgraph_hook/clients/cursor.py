"""Cursor."""

import json
import re

from teamgraph_hook.clients.adapter import Adapter, file_call, message_text, object_field, text_field
from teamgraph_hook.events import Action, Event, Moment, Payload, Reply, ToolCall, Turn
from teamgraph_hook.patches import absolute

_MOMENTS = {
    "sessionStart": Moment.START,
    "beforeSubmitPrompt": Moment.PROMPT,
    "preToolUse": Moment.BEFORE_TOOL,
    "postToolUse": Moment.AFTER_TOOL,
    "preCompact": Moment.COMPACT,
    "stop": Moment.STOP,
    "sessionEnd": Moment.END,
}
_FILE_TOOLS: dict[str, Action] = {
    "Read": "read",
    "Grep": "search",
    "Glob": "search",
    "Write": "write",
    "Edit": "edit",
    "StrReplace": "edit",
    "Delete": "delete",
}


class Cursor(Adapter):
    name = "cursor"
    moments = _MOMENTS
    injects_at_prompt = False

    def read(self, moment: Moment, payload: Payload) -> Event:
        interrupted = payload.get("status", "completed") != "completed"
        standard_fields = {
            "session_id": text_field(payload, "conversation_id", "session_id"),
            "cwd": text_field(payload, "cwd") or next(iter(payload.get("workspace_roots") or []), ""),
            "stop_hook_active": interrupted or bool(payload.get("loop_count")),
        }
        return super().read(moment, payload | standard_fields)

    def exit_code(self, payload: Payload) -> int | None:
        try:
            result = json.loads(text_field(payload, "tool_output"))
        except (ValueError, RecursionError):
            return None
        status = result.get("exitCode") if isinstance(result, dict) else None
        return status if type(status) is int else None

    def tool_call(self, tool: str, arguments: Payload, cwd: str) -> ToolCall:
        if tool in _FILE_TOOLS:
            return file_call(_FILE_TOOLS[tool], tool, arguments, cwd)
        if tool == "Shell":
            folder = absolute(text_field(arguments, "cwd", "working_directory"), cwd)
            return ToolCall(tool, arguments, folder, command=text_field(arguments, "command"))
        return ToolCall(tool, arguments, cwd)

    def turn(self, row: Payload) -> Turn | None:
        if row.get("role") not in ("user", "assistant"):
            return None
        said = message_text(object_field(row, "message").get("content"))
        query = re.search(r"<user_query>(.*)</user_query>", said, re.DOTALL)
        return Turn("", row["role"] == "user", query[1] if query else said)

    def write(self, event_name: str, reply: Reply) -> Payload:
        moment = self.moments[event_name]
        if moment is Moment.BEFORE_TOOL and reply.refusal:
            return {"permission": "deny", "agent_message": reply.refusal, "user_message": reply.refusal}
        if moment is Moment.STOP and reply.refusal:
            return {"followup_message": reply.refusal}
        if moment in (Moment.START, Moment.AFTER_TOOL) and (reply.context or reply.notice):
            return {"additional_context": "\n".join(filter(None, (reply.context, reply.notice)))}
        if moment is Moment.PROMPT:
            return {"continue": True}
        # A hook that fails closed has to say yes as well.
        return {"permission": "allow"} if moment is Moment.BEFORE_TOOL else {}


ADAPTER = Cursor()
