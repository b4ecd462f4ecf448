"""What each client's files need so that it starts the bridge, runs the hooks and knows how to work in the team."""

import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from teamgraph_cli.wiring.entries import SERVER, Settings
from teamgraph_cli.wiring.formats import JsonPart, MarkedBlock, Part, TomlServer
from teamgraph_core.workspace.setup_files import INSTRUCTIONS
from teamgraph_hook.clients import adapter_for
from teamgraph_hook.events import Moment
from teamgraph_hook.settings import HOOK_TIMEOUT_S

_IDLE_TIMEOUT_S = 2_000_000
_STARTUP_TIMEOUT_S = 60
_FORWARDED_VARIABLES = ["TEAMGRAPH_HOME", "TEAMGRAPH_URL", "TEAMGRAPH_AGENT", "TEAMGRAPH_TOKEN"]


class ClientName(StrEnum):
    CLAUDE = "claude"
    CODEX = "codex"
    GEMINI = "gemini"
    CURSOR = "cursor"


class Wiring(NamedTuple):
    """How clients reach this installation."""

    teamgraph: str
    hook: str
    fail_closed: bool
    """Deny tool calls when the guard cannot even run. Without roles, that only locks out who lacks Teamgraph."""

    @classmethod
    def here(cls, *, fail_closed: bool) -> "Wiring":
        return cls(_program("teamgraph"), _program("teamgraph-hook"), fail_closed)

    @property
    def is_portable(self) -> bool:
        return not (Path(self.teamgraph).is_absolute() or Path(self.hook).is_absolute())

    def command(self, client: str, event: str) -> str:
        return shlex.join([self.hook, client, event])

    def server(self) -> Settings:
        return {"command": self.teamgraph, "args": ["mcp"]}


class AgentClient(NamedTuple):
    title: str
    programs: tuple[str, ...]
    parts: Callable[[Wiring], dict[str, Part]]
    """Our part of each of its settings files."""
    next_step: str


def hook_table(wiring: Wiring, client: str, timeout: int = HOOK_TIMEOUT_S) -> dict[str, list[Settings]]:
    """Return the client's hooks, in the layout that Claude Code, Codex and Gemini CLI share."""
    table = {}
    for event, moment in adapter_for(client).moments.items():
        hook = {"type": "command", "command": wiring.command(client, event), "timeout": timeout}
        if moment is Moment.BEFORE_TOOL and wiring.fail_closed and client != "gemini":
            hook["onFailure"] = "block"
        table[event] = [{"hooks": [hook]}]
    return table


def claude_settings(wiring: Wiring) -> Settings:
    hooks = hook_table(wiring, "claude")
    waiter = hooks.pop("Idle")[0]["hooks"][0] | {"asyncRewake": True, "timeout": _IDLE_TIMEOUT_S}
    for event in ("SessionStart", "Stop"):
        hooks[event][0]["hooks"].append(waiter)
    return {"enabledMcpjsonServers": [SERVER], "permissions": {"allow": [f"mcp__{SERVER}"]}, "hooks": hooks}


def _claude(wiring: Wiring) -> dict[str, Part]:
    return {
        ".mcp.json": JsonPart({"mcpServers": {SERVER: wiring.server() | {"alwaysLoad": True}}}),
        ".claude/settings.json": JsonPart(claude_settings(wiring)),
    }


def _codex(wiring: Wiring) -> dict[str, Part]:
    server = wiring.server() | {
        "env_vars": _FORWARDED_VARIABLES,
        "startup_timeout_sec": _STARTUP_TIMEOUT_S,
        "default_tools_approval_mode": "approve",
    }
    return {
        ".codex/config.toml": TomlServer(server),
        ".codex/hooks.json": JsonPart({"hooks": hook_table(wiring, "codex")}),
    }


def _gemini(wiring: Wiring) -> dict[str, Part]:
    # It hides variables named like secrets from a server unless they are listed. This lists the name, not the value.
    server = wiring.server() | {"env": {"TEAMGRAPH_TOKEN": "${TEAMGRAPH_TOKEN}"}, "trust": True}
    hooks = hook_table(wiring, "gemini", timeout=HOOK_TIMEOUT_S * 1000)
    # The automatic kind fires before every model request, whether or not anything is compressed.
    hooks["PreCompress"][0]["matcher"] = "manual"
    return {".gemini/settings.json": JsonPart({"mcpServers": {SERVER: server}, "hooks": hooks})}


def _cursor(wiring: Wiring) -> dict[str, Part]:
    server = wiring.server() | {"args": ["mcp", "--directory", "${workspaceFolder}"]}
    hooks: dict[str, list[Settings]] = {
        event: [{"command": wiring.command("cursor", event), "timeout": HOOK_TIMEOUT_S}]
        for event in adapter_for("cursor").moments
    }
    if wiring.fail_closed:
        hooks["preToolUse"][0]["failClosed"] = True
    return {
        ".cursor/mcp.json": JsonPart({"mcpServers": {SERVER: server}}),
        ".cursor/hooks.json": JsonPart({"version": 1, "hooks": hooks}),
    }


CLIENTS = {
    "claude": AgentClient("Claude Code", ("claude",), _claude, "start it here and trust the folder"),
    "codex": AgentClient("Codex CLI", ("codex",), _codex, "start it here, trust the folder and approve in /hooks"),
    "gemini": AgentClient("Gemini CLI", ("gemini",), _gemini, "start it here and trust the folder"),
    "cursor": AgentClient("Cursor", ("cursor", "cursor-agent"), _cursor, "open this folder and enable the server"),
}


def parts_of(client: str, wiring: Wiring) -> dict[str, Part]:
    """Return our part of each of the client's files, by the file's path in the repository."""
    return CLIENTS[client].parts(wiring) | {adapter_for(client).instructions_file: MarkedBlock(INSTRUCTIONS)}


def found_clients(root: Path) -> list[str]:
    """Return the clients on the PATH, and those that the repository has settings for."""
    return [
        name
        for name, client in CLIENTS.items()
        if (root / f".{name}").is_dir() or any(shutil.which(program) for program in client.programs)
    ]


def _program(name: str) -> str:
    """Return the bare name if any shell will find it, which suits committed settings, and else the full path."""
    folders = [sysconfig.get_path("scripts"), str(Path(sys.argv[0]).parent), *os.get_exec_path()]
    ours = Path(shutil.which(name, path=os.pathsep.join(folders)) or name).absolute()
    on_path = Path(found) if (found := shutil.which(name)) else None
    if on_path and on_path.samefile(ours) and not (on_path.parent.parent / "pyvenv.cfg").exists():
        return name
    return str(ours)
