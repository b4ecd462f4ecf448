"""What the clients have in common. Claude Code's hook format came first, and the others follow it in part."""

import os
from collections.abc import Mapping
from typing import Any, ClassVar

from teamgraph_hook.events import WAKE_CALL, Action, Event, FileUse, Moment, Payload, Reply, ToolCall, Turn, Usage
from teamgraph_hook.injected import without_envelopes, without_injected
from teamgraph_hook.patches import absolute

_NEW_TEXT = ("content", "contents", "new_string", "new_source")


class Adapter:
    name: ClassVar[str]
    moments: ClassVar[Mapping[str, Moment]]
    """The client's events, by the name that its settings and our command line give them."""
    instructions_file: ClassVar[str] = "AGENTS.md"
    bridge_per_session: ClassVar[bool] = False
    injects_at_prompt: ClassVar[bool] = True
    prepends_start_context: ClassVar[bool] = False
    """Whether a headless run puts a start's context in front of the prompt, and drops both when it is resumed."""
    folder_variable: ClassVar[str] = ""
    """The variable that names the folder where the session began. An event's own folder follows the agent's `cd`."""
    envelopes: ClassVar[tuple[str, ...]] = ()
    """The elements that the client adds to a prompt, or sends in place of one."""
    generated: ClassVar[tuple[str, ...]] = ()
    """How the prompts begin that the client writes itself, from start to end."""

    def is_ours(self, payload: Payload) -> bool:
        """Return False when another client runs this client's hooks."""
        return True

    def read(self, moment: Moment, payload: Payload) -> Event:
        cwd = text_field(payload, "cwd") or "."
        call = None
        if moment in (Moment.BEFORE_TOOL, Moment.AFTER_TOOL):
            call = self.tool_call(payload["tool_name"], object_field(payload, "tool_input"), cwd)
        return Event(
            moment,
            session=text_field(payload, "session_id"),
            cwd=cwd,
            transcript=text_field(payload, "transcript_path"),
            prompt=text_field(payload, "prompt"),
            call=call,
            result=payload.get("tool_response") or payload.get("tool_output"),
            continued=bool(payload.get("stop_hook_active")),
            subagent=bool(payload.get("agent_id")),
            compacted=payload.get("source") == "compact",
            resumed=payload.get("source") in ("resume", "fork"),
            exit_code=self.exit_code(payload) if moment is Moment.AFTER_TOOL and call and call.command else None,
        )

    def exit_code(self, payload: Payload) -> int | None:
        """Return the exit status of the shell command that has just run, if the client states it."""
        return None

    def tool_call(self, tool: str, arguments: Payload, cwd: str) -> ToolCall:
        raise NotImplementedError

    def turn(self, row: Payload) -> Turn | None:
        """Return what a person or the model said in one row of the client's transcript, if it holds that."""
        raise NotImplementedError

    def typed(self, prompt: str) -> str:
        """Return the part of a prompt that a person typed, which is empty if a program sent it."""
        said = without_injected(prompt)
        return "" if said.startswith((WAKE_CALL, *self.generated)) else without_envelopes(said, self.envelopes)

    def unpack(self, row: Payload) -> list[Payload]:
        """Return the rows that one line of the client's transcript stands for."""
        return [row]

    def usage(self, row: Payload) -> Usage | None:
        """Return the token counts in one row of the client's transcript, if it holds any."""
        return None

    def cost_usd(self, row: Payload) -> float | None:
        """Return the conversation's cost so far, if the row states it."""
        return None

    def subagent_transcripts(self, transcript: str, session: str) -> list[str]:
        return []

    def write(self, event_name: str, reply: Reply) -> Payload:
        answer: Payload = {"systemMessage": reply.notice} if reply.notice else {}
        if reply.refusal:
            return answer | self.refuse(event_name, reply.refusal)
        if reply.context:
            answer["hookSpecificOutput"] = {"hookEventName": event_name, "additionalContext": reply.context}
        return answer

    def refuse(self, event_name: str, reason: str) -> Payload:
        if self.moments[event_name] is Moment.STOP:
            return {"decision": "block", "reason": reason}
        denial = {"hookEventName": event_name, "permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": denial}

    def can_wake(self) -> bool:
        """Return whether this session can be given a new turn while it is idle."""
        return False

    def wake(self, session: str, message: str) -> int:
        """Start a turn with this message, and return the status that the hook exits with."""
        raise NotImplementedError


def text_field(payload: Payload, *names: str) -> str:
    """Return the first of these fields that holds text."""
    return next((value for name in names if isinstance(value := payload.get(name), str) and value), "")


def object_field(payload: Payload, name: str) -> Payload:
    return value if isinstance(value := payload.get(name), dict) else {}


def objects_field(payload: Payload, name: str) -> list[Payload]:
    """Return the objects in a field that holds a list."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value := payload.get(name), list) else []


def token_count(payload: Payload, *names: str) -> int:
    """Return the sum of those of these fields that hold a count."""
    return sum(value for name in names if type(value := payload.get(name)) is int and value > 0)


def transcripts_below(folder: str) -> list[str]:
    found = [os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names]
    return sorted(path for path in found if path.endswith(".jsonl"))


def message_text(content: Any) -> str:
    """Return a message's own text, without tool calls, their results or the model's thoughts."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    parts = [part for part in content if isinstance(part, dict) and not part.get("thought")]
    return "\n".join(filter(None, (text_field(part, "text") for part in parts)))


def file_call(action: Action, tool: str, arguments: Payload, cwd: str) -> ToolCall:
    """Read the call of a tool that works on one path. The clients name its arguments in much the same ways."""
    path = absolute(text_field(arguments, "file_path", "notebook_path", "absolute_path", "dir_path", "path"), cwd)
    edits = [edit for edit in arguments.get("edits") or [arguments] if isinstance(edit, dict)]
    uses = [FileUse(action, path, text_field(edit, *_NEW_TEXT), text_field(edit, "old_string")) for edit in edits]
    return ToolCall(tool, arguments, cwd, files=tuple(uses))
