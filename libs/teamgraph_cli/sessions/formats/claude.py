"""Claude Code's transcripts: `projects/FOLDER/SESSION.jsonl`, with the directory and the branch in every turn."""

import re
from collections.abc import Iterator
from pathlib import Path

from teamgraph_cli.sessions.formats.transcript_format import Header, Outcome, TranscriptFormat, folder_from
from teamgraph_hook.clients.adapter import message_text, object_field, objects_field, text_field
from teamgraph_hook.clients.claude import ADAPTER
from teamgraph_hook.events import Payload, ToolCall

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class ClaudeFormat(TranscriptFormat):
    adapter = ADAPTER

    def home(self) -> Path:
        return folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude")

    def files(self) -> Iterator[Path]:
        return (file for file in self.home().glob("projects/*/*.jsonl") if not file.name.startswith("agent-"))

    def header(self, file: Path, rows: Iterator[Payload]) -> Header | None:
        started = ""
        for row in rows:
            started = started or text_field(row, "timestamp")
            if folder := text_field(row, "cwd"):
                # The rows that a resumed session copied may name the earlier one.
                session = file.stem if _UUID.fullmatch(file.stem) else text_field(row, "sessionId") or file.stem
                return Header(session, folder, started)
        return None

    def branch(self, row: Payload) -> str | None:
        branch = text_field(row, "gitBranch")
        return "" if branch == "HEAD" else branch or None

    def calls(self, row: Payload, folder: str) -> Iterator[tuple[str, ToolCall]]:
        for part in _parts(row, "tool_use"):
            cwd = text_field(row, "cwd") or folder
            yield text_field(part, "id"), ADAPTER.tool_call(text_field(part, "name"), object_field(part, "input"), cwd)

    def outcomes(self, row: Payload) -> Iterator[tuple[str, Outcome]]:
        for part in _parts(row, "tool_result"):
            failed = bool(part.get("is_error"))
            as_for_hook = {
                "hook_event_name": "PostToolUseFailure" if failed else "PostToolUse",
                "error": message_text(part.get("content")),
                "tool_response": row.get("toolUseResult"),
            }
            yield text_field(part, "tool_use_id"), Outcome(failed, ADAPTER.exit_code(as_for_hook))


def _parts(row: Payload, kind: str) -> list[Payload]:
    if row.get("type") not in ("user", "assistant"):
        return []
    return [part for part in objects_field(object_field(row, "message"), "content") if part.get("type") == kind]
