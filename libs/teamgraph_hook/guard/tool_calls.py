"""Turns a tool call into the access requests that the guard checks."""

import os

from teamgraph_hook.clients.adapter import text_field
from teamgraph_hook.events import FileUse, ToolCall
from teamgraph_hook.guard.access import AccessRequest, Scope
from teamgraph_hook.patches import absolute

_PATH_ARGUMENTS = ("file_path", "path", "paths", "target_file", "notebook_path", "source", "destination")
_WRITING_WORDS = {"write", "edit", "create", "move", "rename", "replace", "append", "patch"}


def access_requests(call: ToolCall) -> list[AccessRequest]:
    if call.command is not None:
        from teamgraph_hook.guard.shell.reader import read_command  # Late, so that a file tool does not pay for it.

        return read_command(call.command, call.cwd)
    return list(map(_from_file_use, call.files)) or _from_unknown_tool(call)


def _from_file_use(use: FileUse) -> AccessRequest:
    if use.action == "search":
        return AccessRequest("read", _strip_wildcards(use.path), "tree")
    scope: Scope = "tree" if use.action == "delete" else "file"
    return AccessRequest(use.action, use.path, scope, use.new_text, use.old_text, use.placement, use.source)


def _strip_wildcards(path: str) -> str:
    while not os.path.lexists(path) and any(wildcard in path for wildcard in "*?[{"):
        path = os.path.dirname(path)
    return path


def _from_unknown_tool(call: ToolCall) -> list[AccessRequest]:
    """Guess what another server's file tool, or a client's new one, does from its name and its arguments' names."""
    if call.tool.startswith(("mcp__teamgraph__", "mcp_teamgraph_")):
        return []
    spaced = "".join(f" {char}" if char.isupper() else char for char in call.tool)
    words = set(spaced.lower().replace("_", " ").replace("-", " ").replace(":", " ").split())
    given = [value for name in _PATH_ARGUMENTS if (value := call.arguments.get(name))]
    values = [each for value in given for each in (value if isinstance(value, list) else [value])]
    paths = [absolute(value, call.cwd) for value in values if isinstance(value, str)]
    if words & {"delete", "remove"}:
        return [AccessRequest("delete", path, "tree") for path in paths]
    if words & _WRITING_WORDS:
        content = text_field(call.arguments, "content") if words & {"write", "create"} else ""
        return [AccessRequest("write", path, "tree", content) for path in paths]
    return [AccessRequest("read", path) for path in paths if os.path.isfile(path)]
