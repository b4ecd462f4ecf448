"""Gemini CLI."""

import os
import re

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
from teamgraph_hook.events import Action, FileUse, Moment, Payload, ToolCall, Turn, Usage
from teamgraph_hook.injected import inside
from teamgraph_hook.patches import absolute

_MOMENTS = {
    "SessionStart": Moment.START,
    "BeforeAgent": Moment.PROMPT,
    "BeforeTool": Moment.BEFORE_TOOL,
    "AfterTool": Moment.AFTER_TOOL,
    "Notification": Moment.NEEDS_PERSON,
    "PreCompress": Moment.COMPACT,
    "AfterAgent": Moment.STOP,
    "SessionEnd": Moment.END,
}
_FILE_TOOLS: dict[str, Action] = {
    "read_file": "read",
    "glob": "search",
    "grep_search": "search",
    "search_file_content": "search",
    "list_directory": "search",
    "write_file": "write",
    "replace": "edit",
}
_GENERATED = (
    *("I ran the following shell command:\n", "Background execution update:\n"),
    *("System: Please continue.", "System: Potential loop detected."),
)
_STEERING = ("User steering update:\n", "User hints:\n")
_EDITOR_CONTEXT = ("Here is the user's editor context as a JSON", "Here is a summary of changes in the user's editor")
_ACKNOWLEDGEMENTS = ("Got it. Thanks for the context!", "Got it. Thanks for the additional context!")
"""What the client has the model say."""
# The report of a command that has ended closes with these lines. A status of 0 is left out.
_SHELL_REPORT_END = (
    r"(?:\nExit Code: (?P<status>\d{1,3}))?(?P<signal>\nSignal: \w+)?(?:\nBackground PIDs: [\d, ]+)?"
    r"\nProcess Group PGID: \d+\s*(?:</untrusted_context>\s*)?$"
)
_SHELL_REPORT_END_CHARACTERS = 1000


class Gemini(Adapter):
    name = "gemini"
    moments = _MOMENTS
    instructions_file = "GEMINI.md"
    generated = _GENERATED
    prepends_start_context = True

    def exit_code(self, payload: Payload) -> int | None:
        report = text_field(object_field(payload, "tool_response"), "llmContent")
        if not (ending := re.search(_SHELL_REPORT_END, report[-_SHELL_REPORT_END_CHARACTERS:])) or ending["signal"]:
            return None
        return int(ending["status"] or 0)

    def tool_call(self, tool: str, arguments: Payload, cwd: str) -> ToolCall:
        if tool in _FILE_TOOLS:
            return file_call(_FILE_TOOLS[tool], tool, arguments, cwd)
        if tool == "read_many_files":
            uses = [FileUse("search", absolute(glob, cwd)) for glob in arguments.get("include", [])]
            return ToolCall(tool, arguments, cwd, files=tuple(uses))
        if tool == "run_shell_command":
            folder = absolute(text_field(arguments, "dir_path"), cwd)
            return ToolCall(tool, arguments, folder, command=text_field(arguments, "command"))
        return ToolCall(tool, arguments, cwd)

    def turn(self, row: Payload) -> Turn | None:
        if row.get("type") not in ("user", "gemini"):
            return None
        # What is displayed leaves out the content of files that the prompt mentions.
        said = message_text(row.get("displayContent") or row.get("content"))
        # Beside a tool's result, text is more of that result, unless a person steered the turn.
        is_result = any("functionResponse" in part for part in objects_field(row, "content"))
        if (is_result and not said.startswith(_STEERING)) or said in _ACKNOWLEDGEMENTS:
            return None
        return Turn(text_field(row, "id"), row["type"] == "user", said, text_field(row, "timestamp"))

    def typed(self, prompt: str) -> str:
        said = super().typed(prompt)
        if said.startswith(_STEERING):
            return inside(said, "user_input")
        if said.startswith(_EDITOR_CONTEXT):
            said = said.partition("\n```json\n")[2].partition("\n```")[2]
        is_summary = said.endswith(("</state_snapshot>", "</state_snapshot>\n```"))
        return "" if is_summary else said.partition("--- Content from referenced files ---")[0].strip()

    def unpack(self, row: Payload) -> list[Payload]:
        # Some versions write the whole conversation again in one row.
        return [row, *objects_field(row, "messages"), *objects_field(object_field(row, "$set"), "messages")]

    def usage(self, row: Payload) -> Usage | None:
        # A reply's row is written again whenever one of its tool calls moves on.
        if row.get("type") != "gemini" or not (counts := object_field(row, "tokens")):
            return None
        cached = token_count(counts, "cached")
        uncached = max(0, token_count(counts, "input", "tool") - cached)
        output = token_count(counts, "output", "thoughts")
        return Usage(text_field(row, "id"), text_field(row, "timestamp"), uncached, cached, output)

    def subagent_transcripts(self, transcript: str, session: str) -> list[str]:
        # The id is used as a folder's name, and an empty one would take in every session's transcript.
        return (
            transcripts_below(f"{os.path.dirname(transcript)}/{session}") if session.replace("-", "").isalnum() else []
        )

    def refuse(self, event_name: str, reason: str) -> Payload:
        return {"decision": "block" if self.moments[event_name] is Moment.STOP else "deny", "reason": reason}


ADAPTER = Gemini()
