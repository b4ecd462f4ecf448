"""Gemini CLI's transcripts: `tmp/PROJECT/chats/session-*.jsonl`, or `.json` from earlier versions."""

import os
from collections.abc import Iterator
from pathlib import Path

from teamgraph_cli.sessions.formats.transcript_format import Header, Outcome, TranscriptFormat, folder_from
from teamgraph_hook.clients.adapter import object_field, objects_field, text_field
from teamgraph_hook.clients.gemini import ADAPTER
from teamgraph_hook.events import Payload, ToolCall


class GeminiFormat(TranscriptFormat):
    adapter = ADAPTER

    def home(self) -> Path:
        return folder_from("GEMINI_CLI_HOME", Path.home()) / ".gemini"

    def files(self) -> Iterator[Path]:
        return (file for file in self.home().glob("tmp/*/chats/*") if file.suffix in (".json", ".jsonl"))

    def header(self, file: Path, rows: Iterator[Payload]) -> Header | None:
        if (about := next(filter(None, rows), None)) is None:
            return None
        if file.suffix == ".json":  # Some of a document's own fields follow its messages.
            for row in rows:
                about = row if "sessionId" in row else about
        marker = file.parent.parent / ".project_root"
        return Header(
            session=text_field(about, "sessionId") or file.stem,
            folder=os.fsdecode(marker.read_bytes()).strip() if marker.is_file() else "",
            started=text_field(about, "startTime", "timestamp"),
            folder_digest=text_field(about, "projectHash") or file.parent.parent.name,
            is_subagent=about.get("kind") == "subagent",
        )

    def calls(self, row: Payload, folder: str) -> Iterator[tuple[str, ToolCall]]:
        for call in objects_field(row, "toolCalls"):
            yield (
                text_field(call, "id"),
                ADAPTER.tool_call(text_field(call, "name"), object_field(call, "args"), folder),
            )

    def outcomes(self, row: Payload) -> Iterator[tuple[str, Outcome]]:
        for call in objects_field(row, "toolCalls"):
            if call.get("status") in ("success", "error", "cancelled"):
                responses = (object_field(part, "functionResponse") for part in objects_field(call, "result"))
                output = "\n".join(text_field(object_field(each, "response"), "output") for each in responses)
                exit_code = ADAPTER.exit_code({"tool_response": {"llmContent": output}})
                yield text_field(call, "id"), Outcome(call["status"] != "success", exit_code)
