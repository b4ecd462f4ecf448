"""Codex CLI, as `codex exec`."""

import json
import re
import tomllib
from pathlib import Path

from teamgraph_cli.team.launch import PROGRAMS
from teamgraph_cli.wiring.clients import Wiring, hook_table
from teamgraph_cli.work.headless.adapter import Event, HeadlessClient, Invocation, ToolUse, TurnState
from teamgraph_contracts.evidence import Tokens
from teamgraph_runtime.decoding import decode

_NO_LOGIN = re.compile(r"Missing environment variable|401 Unauthorized|not logged in|sign in again", re.IGNORECASE)
_BYPASS_HOOK_TRUST = "--dangerously-bypass-hook-trust"
# Otherwise a turn begins without the tools of a server that is slow to start, as ours is on a busy machine.
_WAIT_FOR_MCP_SERVERS = ("-c", "mcp_optional_startup_grace_ms=60000")
_SANDBOX_OPTIONS = ("-s", "--sandbox", "--approve-for-me", "--dangerously-bypass-approvals-and-sandbox", "--yolo")


class Codex(HeadlessClient):
    lost_session = "no rollout found"
    login_advice = "Run `codex login`, or set its provider's key."
    hook_advice = "Start `codex` in this repository, trust the folder, and approve the hooks in /hooks."
    permission_advice = 'Set client_arguments = ["--sandbox", "workspace-write"].'

    def command(self, invocation: Invocation) -> list[str]:
        folders = (invocation.checkout, invocation.worktree)
        ours = [*_WAIT_FOR_MCP_SERVERS]
        if invocation.sandboxed:
            # An untrusted folder's MCP server and hooks are not loaded. This trust lasts for the one process, and
            # outside the sandbox the person's trust in the checkout extends to its worktrees.
            paths = (json.dumps(str(folder), ensure_ascii=False) for folder in folders)
            ours += ["-c", "projects={" + ", ".join(f'{path}={{trust_level="trusted"}}' for path in paths) + "}"]
            # Its own sandbox cannot be made inside ours.
            ours += [] if invocation.sets(*_SANDBOX_OPTIONS) else ["--sandbox", "danger-full-access"]
        # Hooks that nobody has approved are skipped. In the sandbox, one can do no more than the agent's shell.
        may_run_hooks = invocation.sandboxed or all(map(_has_only_our_hooks, folders))
        if may_run_hooks and not invocation.sets(_BYPASS_HOOK_TRUST):
            ours.append(_BYPASS_HOOK_TRUST)
        resume = ["resume", invocation.session] if invocation.session else []
        # The agent's arguments are those of the interactive command, some of which `exec` does not take.
        return [PROGRAMS["codex"], *ours, *invocation.arguments, "exec", "--json", *resume, "-"]

    def read(self, event: Event, state: TurnState) -> bool:
        match event["type"]:
            case "thread.started":
                state.session = event["thread_id"]
            case "item.started" | "item.completed":
                _read_item(event["item"], state, is_done=event["type"] == "item.completed")
            case "turn.completed":
                usage, state.error = event["usage"], ""
                cached = usage["cached_input_tokens"]
                state.tokens = Tokens(
                    input=usage["input_tokens"] - cached, cached=cached, output=usage["output_tokens"]
                )
            case "error" | "turn.failed":
                state.error = event.get("error", event)["message"]
                state.needs_login = bool(_NO_LOGIN.search(state.error))
                return False
        return True


def _read_item(item: Event, state: TurnState, *, is_done: bool) -> None:
    match item["type"]:
        case "agent_message":
            state.last_words = item["text"]
        case "command_execution":
            state.start_tool(item["id"], ToolUse("shell", item["command"]))
        case "file_change":
            state.start_tool(item["id"], ToolUse("apply_patch", " ".join(each["path"] for each in item["changes"])))
        case "mcp_tool_call":
            state.start_tool(item["id"], ToolUse.of(item["tool"], item.get("arguments")))
    if is_done:
        state.running.discard(item["id"])
    if item.get("status") == "declined":
        state.denied.append(state.tools[item["id"]].name)


def _has_only_our_hooks(folder: Path) -> bool:
    """Return whether the folder's settings name no hook but those that this installation writes."""
    tables = [hook_table(Wiring.here(fail_closed=each), "codex") for each in (True, False)]
    hooks, config = folder / ".codex/hooks.json", folder / ".codex/config.toml"
    try:
        settings = tomllib.loads(decode(config.read_bytes())) if config.exists() else {}
        listed = json.loads(decode(hooks.read_bytes()))["hooks"] if hooks.exists() else tables[0]
    except (OSError, ValueError, LookupError, TypeError):
        return False
    return listed in tables and not settings.keys() & {"hooks", "plugins"}
