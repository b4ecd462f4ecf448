"""Claude Code."""

import os
import sys

from teamgraph_hook.clients.adapter import (
    Adapter,
    file_call,
    message_text,
    object_field,
    text_field,
    token_count,
    transcripts_below,
)
from teamgraph_hook.events import Action, Event, Moment, Payload, ToolCall, Turn, Usage

_MOMENTS = {
    "SessionStart": Moment.START,
    "UserPromptSubmit": Moment.PROMPT,
    "PreToolUse": Moment.BEFORE_TOOL,
    "PostToolUse": Moment.AFTER_TOOL,
    "PostToolUseFailure": Moment.AFTER_TOOL,
    "PermissionRequest": Moment.NEEDS_PERSON,
    "PreCompact": Moment.COMPACT,
    "Stop": Moment.STOP,
    "Idle": Moment.IDLE,
    "SessionEnd": Moment.END,
}
_FILE_TOOLS: dict[str, Action] = {
    "Read": "read",
    "Glob": "search",
    "Grep": "search",
    "Write": "write",
    "Edit": "edit",
    "MultiEdit": "edit",
    "NotebookEdit": "edit",
}
_SHELLS = ("Bash", "Monitor", "PowerShell")
_CLIENT_GENERATED = ("<command-", "<local-command-", "<task-notification>", "<bash-", "[Request interrupted")
_WAKE_EXIT_STATUS = 2


class Claude(Adapter):
    name = "claude"
    moments = _MOMENTS
    instructions_file = "CLAUDE.md"
    folder_variable = "CLAUDE_PROJECT_DIR"

    def is_ours(self, payload: Payload) -> bool:
        return "cursor_version" not in payload

    def read(self, moment: Moment, payload: Payload) -> Event:
        event = super().read(moment, payload)
        # A call that failed has read and changed no file, but it is still a moment to mention mail.
        if payload.get("hook_event_name") == "PostToolUseFailure" and event.call:
            return event._replace(call=event.call._replace(files=()), result=payload.get("error"))
        return event

    def tool_call(self, tool: str, arguments: Payload, cwd: str) -> ToolCall:
        if tool in _FILE_TOOLS:
            return file_call(_FILE_TOOLS[tool], tool, arguments, cwd)
        return ToolCall(tool, arguments, cwd, command=text_field(arguments, "command") if tool in _SHELLS else None)

    def turn(self, row: Payload) -> Turn | None:
        # The other types of row hold bookkeeping, and the vendor's whole system prompt.
        if row.get("type") not in ("user", "assistant"):
            return None
        if any(row.get(flag) for flag in ("isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage")):
            return None
        said = message_text(object_field(row, "message").get("content"))
        if said.lstrip().startswith(_CLIENT_GENERATED):
            return None
        return Turn(text_field(row, "uuid"), row["type"] == "user", said, text_field(row, "timestamp"))

    def usage(self, row: Payload) -> Usage | None:
        # A reply has a row for each of its blocks, and every one of them holds the reply's counts so far.
        message = object_field(row, "message")
        if row.get("type") != "assistant" or not (counts := object_field(message, "usage")):
            return None
        return Usage(
            id=text_field(message, "id") or text_field(row, "uuid"),
            time=text_field(row, "timestamp"),
            input=token_count(counts, "input_tokens", "cache_creation_input_tokens"),
            cached=token_count(counts, "cache_read_input_tokens"),
            output=token_count(counts, "output_tokens"),
        )

    def cost_usd(self, row: Payload) -> float | None:
        if row.get("type") != "cost-state" or row.get("hasUnknownModelCost"):
            return None
        cost = row.get("totalCostUSD")
        return cost if isinstance(cost, int | float) and 0 <= cost < float("inf") else None

    def subagent_transcripts(self, transcript: str, session: str) -> list[str]:
        return transcripts_below(f"{transcript.removesuffix('.jsonl')}/subagents")

    def can_wake(self) -> bool:
        # A headless run waits for its background hooks, so one that parks there would hang it.
        attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0"
        return attended and os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli"

    def wake(self, session: str, message: str) -> int:
        sys.stderr.write(message)
        return _WAKE_EXIT_STATUS


ADAPTER = Claude()
