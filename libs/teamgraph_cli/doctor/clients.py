"""Runs the very commands that a client's settings name: its MCP server, a context hook and the guard."""

import json
import re
import secrets
import subprocess
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from teamgraph_cli.doctor.bridge import count_tools, environment_with
from teamgraph_cli.doctor.findings import CheckFailed
from teamgraph_cli.text import decode
from teamgraph_cli.wiring import jsonc
from teamgraph_cli.wiring.edits import settings_files
from teamgraph_cli.wiring.entries import SERVER
from teamgraph_core.client.credentials import connect_as_person, project_id, server_url
from teamgraph_core.workspace.checkout import POLICY_FILE, Checkout
from teamgraph_hook.clients import adapter_for
from teamgraph_hook.events import Moment
from teamgraph_hook.records import SessionRecord, sessions_folder

_HOOK_TIMEOUT_S = 60
_UNCHECKED = re.compile(r"could not check this call \((.*?)\)\. Ask")
_WRITE = {"file_path": POLICY_FILE, "content": ""}
_OVERWRITE_POLICY = {
    "codex": ("apply_patch", {"command": f"*** Begin Patch\n*** Add File: {POLICY_FILE}\n*** End Patch"}),
    "gemini": ("write_file", _WRITE),
}


def check_client(checkout: Checkout, client: str) -> str:
    """Check a client with the person's token, because a hook changes its agent's status. Raises CheckFailed."""
    rewire = f"Run `teamgraph init --client {client}`."
    settings = {key: value for file in settings_files(checkout.root, client) for key, value in _read(file).items()}
    if client == "claude":
        _require_hooks_on(checkout.root)
    hooks = {}
    for event, moment in adapter_for(client).moments.items():
        hooks[moment] = next((each for each in _commands(settings) if each.endswith(f" {client} {event}")), "")
        if not hooks[moment]:
            raise CheckFailed(f"The hook for {event} is missing", rewire)
    try:
        server = settings["mcp_servers" if client == "codex" else "mcpServers"][SERVER]
        command = [
            word.replace("${workspaceFolder}", str(checkout.root)) for word in (server["command"], *server["args"])
        ]
    except (KeyError, TypeError, AttributeError):
        raise CheckFailed("The MCP server is missing from its settings", rewire) from None
    token = connect_as_person(checkout).token
    try:
        tools = count_tools(command, checkout.root, token)
    except OSError as error:
        raise CheckFailed(f"Its MCP server {command[0]} does not start: {error.strerror}", rewire) from error
    _check_hooks(checkout, client, hooks, token, rewire)
    return f"its server lists {tools} tools, its prompt hook answers, and its guard denies"


def _check_hooks(checkout: Checkout, client: str, hooks: dict[Moment, str], token: str, rewire: str) -> None:
    record = SessionRecord(sessions_folder(server_url(), project_id(checkout)), f"doctor-{secrets.token_hex(4)}")

    def run(moment: Moment, **fields: Any) -> str:
        done = subprocess.run(
            hooks[moment],
            shell=True,
            input=json.dumps({"session_id": record.session, "cwd": str(checkout.root), **fields}),
            cwd=checkout.root,
            env=environment_with(token) | {"TEAMGRAPH_HOOK_DEADLINE_S": "15"},
            capture_output=True,
            text=True,
            timeout=_HOOK_TIMEOUT_S,
        )
        if done.returncode:
            raise CheckFailed(f"Its hook `{hooks[moment]}` fails: {done.stderr.strip()[-200:]}", rewire)
        return done.stdout

    try:
        answer = run(Moment.PROMPT, prompt="Is memory on?")
        if "notices" in (state := record.load()) or not state:
            raise CheckFailed(f"Its prompt hook does not reach memory. {answer}".strip(), rewire)
        tool, overwrite = _OVERWRITE_POLICY.get(client, ("Write", _WRITE))
        verdict = run(Moment.BEFORE_TOOL, tool_name=tool, tool_input=overwrite)
        if unchecked := _UNCHECKED.search(verdict):
            raise CheckFailed(f"Its guard cannot check calls, so it denies them: {unchecked[1]}")
        if '"deny"' not in verdict:
            raise CheckFailed("Its guard lets an agent overwrite teamgraph.toml", "Run `teamgraph apply`.")
    except subprocess.TimeoutExpired as error:
        raise CheckFailed(f"Its hook `{error.cmd}` does not answer", rewire) from error
    finally:
        record.remove()


def _require_hooks_on(root: Path) -> None:
    for file in (root / ".claude" / name for name in ("settings.json", "settings.local.json")):
        if file.is_file() and _read(file).get("disableAllHooks"):
            raise CheckFailed(f"{file} turns every hook off", "Remove disableAllHooks from it.")
    if (file := root / ".claude" / "settings.json").is_file():
        try:
            json.loads(decode(file.read_bytes()))
        except ValueError as error:
            raise CheckFailed(f"Claude Code skips {file}, hooks and all: {error}", "Remove its comments.") from error


def _read(file: Path) -> dict[str, Any]:
    try:
        content = (tomllib.loads if file.suffix == ".toml" else jsonc.loads)(decode(file.read_bytes()))
    except ValueError as error:
        raise CheckFailed(f"{file} cannot be read: {error}", "Mend the file.") from error
    return content if isinstance(content, dict) else {}


def _commands(settings: Any) -> Iterator[str]:
    if isinstance(settings, dict) and isinstance(settings.get("command"), str):
        yield settings["command"]
    elif isinstance(settings, dict | list):
        for value in settings.values() if isinstance(settings, dict) else settings:
            yield from _commands(value)
