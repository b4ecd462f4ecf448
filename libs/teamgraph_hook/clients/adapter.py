"""What the clients have in common. Claude Code's hook format came first, and the others follow it in part."""

from collections.abc import Mapping
from typing import Any, ClassVar

from teamgraph_hook.events import Action, Event, FileUse, Moment, Payload, Reply, ToolCall, Turn
from teamgraph_hook.patches import absolute


class Adapter:
    name: ClassVar[str]
    moments: ClassVar[Mapping[str, Moment]]
    """The client's events, by the name that its settings and our command line give them."""
    instructions_file: ClassVar[str] = "AGENTS.md"
    bridge_per_session: ClassVar[bool] = False
    injects_at_prompt: ClassVar[bool] = True
    folder_variable: ClassVar[str] = ""
    """Names the folder that the session began in. An event's own folder follows the agent's `cd`."""

    def is_ours(self, payload: Payload) -> bool:
        """False when another client runs this client's hooks."""
        return True

    def read(self, moment: Moment, payload: Payload) -> Event:
        cwd = text(payload, "cwd") or "."
        about_a_tool = moment in (Moment.BEFORE_TOOL, Moment.AFTER_TOOL)
        return Event(
            moment,
            session=text(payload, "session_id"),
            cwd=cwd,
            transcript=text(payload, "transcript_path"),
            prompt=text(payload, "prompt"),
            call=self.tool_call(payload["tool_name"], table(payload, "tool_input"), cwd) if about_a_tool else None,
            result=payload.get("tool_response") or payload.get("tool_output"),
            continued=bool(payload.get("stop_hook_active")),
            subagent=bool(payload.get("agent_id")),
            compacted=payload.get("source") == "compact",
        )

    def tool_call(self, tool: str, arguments: Payload, cwd: str) -> ToolCall:
        raise NotImplementedError

    def turn(self, row: Payload) -> Turn | None:
        """The words of a person or of the model in one row of the client's transcript, if it holds any."""
        raise NotImplementedError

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
        """Whether this session can be given a new turn while it is idle."""
        return False

    def wake(self, session: str, message: str) -> int:
        """Start a turn with this message, and return the status that the hook exits with."""
        raise NotImplementedError


def text(payload: Payload, *names: str) -> str:
    """The first of these fields that holds text."""
    return next((value for name in names if isinstance(value := payload.get(name), str) and value), "")


def table(payload: Payload, name: str) -> Payload:
    return value if isinstance(value := payload.get(name), dict) else {}


def words(content: Any) -> str:
    """A message's own text, without tool calls, their results or the model's thoughts."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    parts = [part for part in content if isinstance(part, dict) and not part.get("thought")]
    return "\n".join(filter(None, (text(part, "text") for part in parts)))


def file_call(action: Action, tool: str, arguments: Payload, cwd: str) -> ToolCall:
    """A call of a tool that works on one path. The clients name its arguments in much the same ways."""
    path = absolute(text(arguments, "file_path", "notebook_path", "absolute_path", "dir_path", "path"), cwd)
    edits = [edit for edit in arguments.get("edits") or [arguments] if isinstance(edit, dict)]
    uses = [
        FileUse(action, path, text(edit, "content", "contents", "new_string", "new_source"), text(edit, "old_string"))
        for edit in edits
    ]
    return ToolCall(tool, arguments, cwd, files=tuple(uses))
