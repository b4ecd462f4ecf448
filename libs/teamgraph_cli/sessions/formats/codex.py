"""Codex's transcripts: `sessions/YEAR/MONTH/DAY/rollout-*.jsonl`, whose first row has the directory and the branch."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from teamgraph_cli.sessions.formats.transcript_format import Header, Outcome, TranscriptFormat, folder_from
from teamgraph_hook.clients.adapter import message_text, object_field, text_field
from teamgraph_hook.clients.codex import ADAPTER
from teamgraph_hook.events import FileUse, Payload, ToolCall
from teamgraph_hook.patches import absolute

_SHELLS = ("exec_command", "shell_command", "shell")
_EXIT_CODE = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (\d{1,3})$")


class CodexFormat(TranscriptFormat):
    adapter = ADAPTER

    def home(self) -> Path:
        return folder_from("CODEX_HOME", Path.home() / ".codex")

    def files(self) -> Iterator[Path]:
        for folder in ("sessions", "archived_sessions"):
            yield from self.home().glob(f"{folder}/**/*.jsonl")

    def header(self, file: Path, rows: Iterator[Payload]) -> Header | None:
        for row in rows:
            about = object_field(row, "payload")
            # The second kind of row stands in for a first line that was damaged.
            if row.get("type") in ("session_meta", "turn_context") and (folder := text_field(about, "cwd")):
                return Header(
                    session=text_field(about, "id") or file.stem[-36:],
                    folder=folder,
                    started=text_field(row, "timestamp"),
                    branch=text_field(object_field(about, "git"), "branch"),
                    # Newer versions point to the turns before a fork, and copy none.
                    copied_from="" if "history_base" in about else text_field(about, "forked_from_id"),
                    is_subagent="subagent" in object_field(about, "source"),
                )
        return None

    def rows(self, file: BinaryIO) -> Iterator[Payload]:
        # Without the events that the screen showed, the messages to and from the model have to do.
        has_events = any(ADAPTER.turn(row) for row in super().rows(file))
        return super().rows(file) if has_events else map(_as_event, super().rows(file))

    def calls(self, row: Payload, folder: str) -> Iterator[tuple[str, ToolCall]]:
        payload = object_field(row, "payload")
        id, tool, item = text_field(payload, "call_id"), text_field(payload, "name"), object_field(payload, "item")
        if item.get("type") == "FileChange":
            edits = tuple(FileUse("edit", absolute(path, folder)) for path in object_field(item, "changes"))
            yield text_field(item, "id"), ToolCall("apply_patch", {}, folder, edits)
        elif tool == "apply_patch":
            patch = text_field(payload, "input") or text_field(_decoded(payload, "arguments"), "input", "patch")
            yield id, ADAPTER.tool_call(tool, {"command": patch}, folder)
        elif tool in _SHELLS:
            arguments = _decoded(payload, "arguments")
            # As a list, it is a shell with its options, and then the line.
            words = arguments.get("command")
            line = str(words[-1]) if isinstance(words, list) and words else text_field(arguments, "cmd", "command")
            yield id, ToolCall(tool, {}, folder, command=line)

    def outcomes(self, row: Payload) -> Iterator[tuple[str, Outcome]]:
        payload = object_field(row, "payload")
        if (item := object_field(payload, "item")).get("type") in ("CommandExecution", "FileChange"):
            code = item.get("exit_code")
            yield (
                text_field(item, "id"),
                Outcome(item.get("status") != "completed", code if type(code) is int else None),
            )
        elif payload.get("type") in ("function_call_output", "custom_tool_call_output"):
            output = message_text(payload.get("output"))
            stated = _EXIT_CODE.search(output.partition("\nOutput:")[0])
            code = int(stated[1]) if stated else object_field(_decoded(payload, "output"), "metadata").get("exit_code")
            if type(code) is int:
                yield text_field(payload, "call_id"), Outcome(code != 0, code)
            elif output.startswith(("apply_patch verification failed", "patch rejected", "unsupported")):
                yield text_field(payload, "call_id"), Outcome(True)


def _as_event(row: Payload) -> Payload:
    message = object_field(row, "payload")
    if row.get("type") != "response_item" or message.get("role") not in ("user", "assistant"):
        return row
    kind = "user_message" if message["role"] == "user" else "agent_message"
    return row | {"type": "event_msg", "payload": {"type": kind, "message": message_text(message.get("content"))}}


def _decoded(payload: Payload, name: str) -> Payload:
    """Return the object in a field that holds JSON as text."""
    try:
        value = json.loads(text_field(payload, name))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
