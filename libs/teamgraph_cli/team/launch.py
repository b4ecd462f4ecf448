"""How each client is started as a member of the team."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

from teamgraph_cli.wiring.clients import CLIENTS, Wiring, claude_settings
from teamgraph_cli.wiring.edits import is_wired
from teamgraph_core.errors import NotFound

PROGRAMS = {"claude": "claude", "codex": "codex", "gemini": "gemini", "cursor": "cursor-agent"}
# Those of a client that a command is run from would make each agent take itself for a part of that session.
SESSION_VARIABLES = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PROJECT_DIR")
_FURTHER_FOLDER = {"claude": "--add-dir", "gemini": "--include-directories"}
"""The option without which a client's file tools keep to the folder that it started in."""
_OUR_COMMANDS = ("commit", "put", "borrow", "loans")


class Launch(NamedTuple):
    """All that an agent's window needs to start it."""

    root: str
    agent: str
    role: str | None
    client: str
    arguments: list[str]
    sandbox: bool
    fresh: bool
    environment: dict[str, str]
    """That of the command which started the agent. A tmux server would hand on its own, older one."""

    def command(self, session: str | None, worktrees: Path | None = None) -> list[str]:
        """Return the client's command line. It resumes the session, and opens the folder of worktrees, if given."""
        resume = [] if session is None else ["resume" if self.client == "codex" else "--resume", session]
        ours = ["--settings", json.dumps(pinned_claude_settings())] if self.client == "claude" else []
        # Sessions on Codex's shared background server would outlive their windows, and share its environment.
        ours += ["--no-daemon"] if self.client == "codex" else []
        if worktrees and self.client in _FURTHER_FOLDER:
            ours.append(f"{_FURTHER_FOLDER[self.client]}={worktrees}")
        return [PROGRAMS[self.client], *resume, *ours, *self.arguments]


def usable_client(root: Path, wanted: str | None) -> str:
    """Return the client that is wanted, or else the first that could run here. Raises NotFound, with the fix."""
    installed = [name for name, program in PROGRAMS.items() if shutil.which(program) and wanted in (None, name)]
    if not installed:
        programs = PROGRAMS[wanted] if wanted else ", ".join(PROGRAMS.values())
        raise NotFound(f"No agent client is on the PATH ({programs}). Install it, or choose another with --client.")
    if wired := [name for name in installed if is_wired(root, name)]:
        return wired[0]
    name = installed[0]
    raise NotFound(f"{CLIENTS[name].title} is not wired up in this repository. Run `teamgraph init --client {name}`.")


def pinned_claude_settings() -> dict[str, object]:
    """Return settings for the command line, which outranks every file, so that none can turn the guard off."""
    settings = claude_settings(Wiring.here(fail_closed=True))
    allowed = [*settings["permissions"]["allow"], *(f"Bash(teamgraph team {command}:*)" for command in _OUR_COMMANDS)]
    guard = {"PreToolUse": settings["hooks"]["PreToolUse"]}
    return settings | {"disableAllHooks": False, "hooks": guard, "permissions": {"allow": allowed}}
