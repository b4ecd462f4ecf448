"""Claude Code."""

import os
import re
import sys

from teamgraph_hook.clients.adapter import (
    Adapter,
    file_call,
    message_text,
    object_field,
    objects_field,
    text_field,
    token_count,
    transcripts_below,
)
from teamgraph_hook.events import Action, Event, Moment, Payload, ToolCall, Turn, Usage
from teamgraph_hook.injected import inside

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
_ENVELOPES = (
    *("ide_opened_file", "ide_selection", "ide_diagnostics", "terminal", "browser", "browser_instruction"),
    *("local-command-caveat", "local-command-stdout", "local-command-stderr"),
    *("bash-input", "bash-stdout", "bash-stderr", "bash-exit-code"),
    *("task-notification", "teammate-message", "cross-session-message", "fork-boilerplate", "tick"),
    *("user-prompt-submit-hook", "session-start-hook", "mcp-resource"),
)
_GENERATED = (
    *("<task-notification>\n", "<task-notification><", "<teammate-message ", "<channel source="),
    *("Stop hook feedback:", "Caveat: The messages below", "This session is being continued from a previous"),
    *("[SYSTEM NOTIFICATION", "Another Claude session sent a message"),
)
_INTERRUPTIONS = ("[Request interrupted by user]", "[Request interrupted by user for tool use]")
_SETTING_COMMANDS = (
    *("model", "effort", "fast", "config", "theme", "color", "output-style", "permissions", "add-dir"),
    *("login", "mcp", "plugin", "resume", "rename", "export", "copy"),
)
"""What follows these is a setting, and says nothing about the work."""
_REFUSED = "The user doesn't want to proceed with this tool use."
_WAKE_EXIT_STATUS = 2


class Claude(Adapter):
    name = "claude"
    moments = _MOMENTS
    instructions_file = "CLAUDE.md"
    folder_variable = "CLAUDE_PROJECT_DIR"
    envelopes = _ENVELOPES
    generated = _GENERATED

    def is_ours(self, payload: Payload) -> bool:
        return "cursor_version" not in payload

    def read(self, moment: Moment, payload: Payload) -> Event:
        event = super().read(moment, payload)
        # A call that failed has read and changed no file, but it is still a moment to mention mail.
        if payload.get("hook_event_name") == "PostToolUseFailure" and event.call:
            return event._replace(call=event.call._replace(files=()), result=payload.get("error"))
        return event

    def exit_code(self, payload: Payload) -> int | None:
        if payload.get("hook_event_name") == "PostToolUseFailure":
            stated = re.match(r"Exit code (\d{1,3})\b", text_field(payload, "error"))
            return int(stated[1]) if stated and not payload.get("is_interrupt") else None
        result = object_field(payload, "tool_response")
        goes_on = object_field(payload, "tool_input").get("run_in_background") or result.get("backgroundTaskId")
        # A status that it takes to be no error, such as grep's 1, comes as a success with an interpretation.
        is_unclear = goes_on or result.get("interrupted") or result.get("returnCodeInterpretation")
        return 0 if "stdout" in result and not is_unclear else None

    def tool_call(self, tool: str, arguments: Payload, cwd: str) -> ToolCall:
        if tool in _FILE_TOOLS:
            return file_call(_FILE_TOOLS[tool], tool, arguments, cwd)
        return ToolCall(tool, arguments, cwd, command=text_field(arguments, "command") if tool in _SHELLS else None)

    def turn(self, row: Payload) -> Turn | None:
        kind, message = row.get("type"), object_field(row, "message")
        id, time = text_field(row, "uuid"), text_field(row, "timestamp")
        if _is_generated(row):
            return None
        if kind == "assistant" and message.get("model") != "<synthetic>":
            return Turn(id, False, message_text(message.get("content")), time, message.get("stop_reason") == "end_turn")
        if kind == "user":
            return Turn(id, True, message_text(message.get("content")) or _reason_for_refusal(row), time)
        # The other types of row hold bookkeeping and the vendor's system prompt, but for a prompt typed mid-turn.
        queued = object_field(row, "attachment")
        is_prompt = queued.get("type") == "queued_command" and queued.get("commandMode", "prompt") == "prompt"
        if kind != "attachment" or not is_prompt or _is_generated(queued):
            return None
        return Turn(id, True, message_text(queued.get("prompt")), time or text_field(queued, "timestamp"))

    def typed(self, prompt: str) -> str:
        said = super().typed(prompt)
        for marker in _INTERRUPTIONS:
            said = said.removeprefix(marker).lstrip()
        if said.startswith(("<command-name>", "<command-message>", "<command-args>")):
            name, words = inside(said, "command-name").lstrip("/"), inside(said, "command-args")
            return f"/{name} {words}".removeprefix("/ ") if words and name not in _SETTING_COMMANDS else ""
        return inside(said, "user-memory-input") if said.startswith("<user-memory-input>") else said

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


def _is_generated(row: Payload) -> bool:
    """Return whether a row is from the client, a subagent or another program."""
    is_flagged = any(row.get(flag) for flag in ("isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage"))
    return is_flagged or object_field(row, "origin").get("kind", "human") != "human"


def _reason_for_refusal(row: Payload) -> str:
    """Return what a person typed when they refused a tool call, which is recorded as that call's result."""
    if typed := text_field(row, "userFeedback"):
        return typed
    for part in objects_field(object_field(row, "message"), "content"):
        if part.get("is_error") and (result := message_text(part.get("content"))).startswith(_REFUSED):
            return result.partition("the user said:\n")[2].partition("\n\nNote: The user's next message")[0]
    return ""


ADAPTER = Claude()
