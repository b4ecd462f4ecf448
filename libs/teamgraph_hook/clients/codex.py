"""Codex CLI."""

import json
import os
import re

from teamgraph_hook.clients.adapter import Adapter, file_call, message_text, object_field, text_field, token_count
from teamgraph_hook.events import Moment, Payload, ToolCall, Turn, Usage
from teamgraph_hook.patches import patch_files

_MOMENTS = {
    "SessionStart": Moment.START,
    "UserPromptSubmit": Moment.PROMPT,
    "PreToolUse": Moment.BEFORE_TOOL,
    "PostToolUse": Moment.AFTER_TOOL,
    "PermissionRequest": Moment.NEEDS_PERSON,
    "PreCompact": Moment.COMPACT,
    "Stop": Moment.STOP,
    "SessionEnd": Moment.END,
}
_ENVELOPES = (
    *("environment_context", "user_instructions", "skill", "user_shell_command", "user_action", "turn_aborted"),
    *("subagent_notification", "hook_prompt"),
)
_REQUEST_HEADING = r"(?m)^## My request(?: for Codex)?:"
_QUEUE_TIMEOUT_S = 60
_TRANSCRIPT_END_BYTES = 256 * 1024


class Codex(Adapter):
    name = "codex"
    moments = _MOMENTS
    bridge_per_session = True
    envelopes = _ENVELOPES
    generated = ("# AGENTS.md instructions for ",)

    def exit_code(self, payload: Payload) -> int | None:
        # The hook is given only the output, but the transcript has just gained a row with the status.
        if not (call := text_field(payload, "tool_use_id")):
            return None
        try:
            with open(text_field(payload, "transcript_path"), "rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - _TRANSCRIPT_END_BYTES))
                rows = [json.loads(line) for line in file if b'"exit_code"' in line and call.encode() in line]
        except (OSError, ValueError):
            return None
        items = [object_field(object_field(row, "payload"), "item") for row in rows if isinstance(row, dict)]
        statuses = (item.get("exit_code") for item in items if item.get("id") == call)
        return next((status for status in statuses if type(status) is int), None)

    def tool_call(self, tool: str, arguments: Payload, cwd: str) -> ToolCall:
        if tool == "apply_patch":
            return ToolCall(tool, arguments, cwd, files=patch_files(text_field(arguments, "command"), cwd))
        if tool == "view_image":
            return file_call("read", tool, arguments, cwd)
        return ToolCall(tool, arguments, cwd, command=text_field(arguments, "command") if tool == "Bash" else None)

    def turn(self, row: Payload) -> Turn | None:
        # These events are what the screen shows. The rows sent to the model also hold instructions and hooks' text.
        if row.get("type") != "event_msg":
            return None
        event, time = object_field(row, "payload"), text_field(row, "timestamp")
        item = object_field(event, "item")
        final = (item or event).get("phase") == "final_answer"
        if event.get("type") in ("user_message", "agent_message"):  # As earlier versions wrote them.
            return Turn("", event["type"] == "user_message", text_field(event, "message"), time, final)
        if item.get("type") not in ("UserMessage", "AgentMessage"):
            return None
        said = message_text(item.get("content"))
        return Turn(text_field(item, "id"), item["type"] == "UserMessage", said, time, final)

    def typed(self, prompt: str) -> str:
        said = super().typed(prompt)
        # The editor's extension and the desktop app put open tabs, the selection and attached files first.
        if said.startswith("# ") and len(parts := re.split(_REQUEST_HEADING, said)) > 1:
            return parts[-1].strip()
        return said

    def usage(self, row: Payload) -> Usage | None:
        # Both rows hold the thread's running total. Newer versions write the first, before the reply's tools run.
        payload = object_field(row, "payload")
        if row.get("type") == "token_usage_record":
            counts = object_field(payload, "thread_token_usage")
        elif payload.get("type") == "token_count":
            counts = object_field(object_field(payload, "info"), "total_token_usage")
        else:
            return None
        cached = token_count(counts, "cached_input_tokens")
        uncached = max(0, token_count(counts, "input_tokens") - cached)
        return Usage("thread", text_field(row, "timestamp"), uncached, cached, token_count(counts, "output_tokens"))

    def can_wake(self) -> bool:
        return True

    def wake(self, session: str, message: str) -> int:
        import subprocess  # Imported late, because only the background waiter needs it.

        command = ["codex", "queue", "--thread", session, "--message", message]
        return subprocess.call(command, timeout=_QUEUE_TIMEOUT_S)


ADAPTER = Codex()
