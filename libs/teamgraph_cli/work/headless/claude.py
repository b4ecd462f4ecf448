"""Claude Code, as `claude -p`."""

import json
import re

from teamgraph_cli.team.launch import PROGRAMS, pinned_claude_settings
from teamgraph_cli.work.headless.adapter import Event, HeadlessClient, Invocation, ToolUse, TurnState
from teamgraph_contracts.evidence import Tokens

_MENTION = re.compile(r"(?<!\S)@(?=\S)")
# Partial messages keep a long reply from looking like a stall.
_STREAM = ("-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages")


class Claude(HeadlessClient):
    lost_session = "No conversation found"
    login_advice = "Run `claude` and log in, or set ANTHROPIC_API_KEY."
    hook_advice = "Take --bare and --safe-mode out of its client_arguments, and run `teamgraph doctor`."
    permission_advice = 'Allow them in its settings, or set client_arguments = ["--permission-mode", "acceptEdits"].'

    def command(self, invocation: Invocation) -> list[str]:
        # Bypassing all permissions would also open the person's other MCP servers, which no sandbox bounds.
        rights = ["--permission-mode", "acceptEdits", "--allowedTools=Bash"] if invocation.sandboxed else []
        resume = ["--resume", invocation.session] if invocation.session else []
        settings = ["--settings", json.dumps(pinned_claude_settings())]
        return [PROGRAMS["claude"], *_STREAM, *settings, *rights, *resume, *invocation.arguments]

    def literal(self, prompt: str) -> str:
        return _MENTION.sub(r"\\@", prompt)

    def read(self, event: Event, state: TurnState) -> bool:
        if event.get("error") == "authentication_failed":
            state.needs_login = True
        match event["type"]:
            case "system":
                if event["subtype"] == "init":
                    state.session = event["session_id"]
                return bool(event["subtype"] != "api_retry")
            case "assistant" if event.get("error"):
                state.error = " ".join(block.get("text", "") for block in event["message"]["content"])
            case "assistant" | "user":
                for block in event["message"]["content"]:
                    _read_block(block, state, from_model=event["type"] == "assistant")
            case "result":
                _read_result(event, state)
        return True


def _read_block(block: Event, state: TurnState, *, from_model: bool) -> None:
    if block["type"] == "tool_use":
        state.start_tool(block["id"], ToolUse.of(block["name"], block["input"]))
    elif block["type"] == "tool_result":
        state.running.discard(block["tool_use_id"])
    elif block["type"] == "text" and from_model:
        state.last_words = block["text"]


def _read_result(event: Event, state: TurnState) -> None:
    failure = " ".join(event.get("errors") or []) or event.get("result") or event["subtype"]
    state.error = failure if event["is_error"] else ""
    state.denied += [denial["tool_name"] for denial in event.get("permission_denials", [])]
    # Unlike `usage`, these cover the whole conversation and its subagents.
    if models := list(event.get("modelUsage", {}).values()):
        state.tokens = Tokens(
            input=sum(model["inputTokens"] + model["cacheCreationInputTokens"] for model in models),
            cached=sum(model["cacheReadInputTokens"] for model in models),
            output=sum(model["outputTokens"] for model in models),
            cost_usd=event.get("total_cost_usd"),
        )
