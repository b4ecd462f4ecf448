"""Gemini CLI, which is headless when its prompt comes from a pipe."""

import re

from teamgraph_cli.team.launch import PROGRAMS
from teamgraph_cli.work.headless.adapter import Event, HeadlessClient, Invocation, ToolUse, TurnState
from teamgraph_contracts.evidence import Tokens, total_tokens

_UNTRUSTED_FOLDER = 55
_AUTHENTICATION_ERROR = 41
_BAD_KEY = re.compile(r"API key not valid|API_KEY_INVALID|UNAUTHENTICATED")
_MENTION = re.compile(r"(?<!\\)@")
_DENIALS = ("policy_violation", "tool_not_registered")


class Gemini(HeadlessClient):
    lost_session = "Error resuming session"
    login_advice = "Run `gemini` and log in, or set GEMINI_API_KEY."
    hook_advice = "Start `gemini` in this repository and trust the folder, and see that no setting turns hooks off."
    permission_advice = 'Allow them in its settings, or set client_arguments = ["--approval-mode", "auto_edit"].'

    def command(self, invocation: Invocation) -> list[str]:
        # An untrusted folder's MCP server and hooks are not loaded, and `--skip-trust` is read too late to load them.
        trust = ["env", "GEMINI_CLI_TRUST_WORKSPACE=true"] if invocation.sandboxed else []
        ours = ["--output-format", "stream-json"]
        if invocation.sandboxed and not invocation.sets("--approval-mode", "--yolo", "-y"):
            # `yolo` would also open the person's other MCP servers, which no sandbox bounds.
            ours += ["--approval-mode", "auto_edit", "--allowed-tools=run_shell_command"]
        resume = ["--resume", invocation.session] if invocation.session else []
        return [*trust, PROGRAMS["gemini"], *ours, *resume, *invocation.arguments]

    def literal(self, prompt: str) -> str:
        return _MENTION.sub(r"\\@", prompt)

    def lacks_login(self, status: int, errors: str) -> bool:
        return status == _AUTHENTICATION_ERROR or bool(_BAD_KEY.search(errors))

    def refused_folder(self, status: int) -> bool:
        return status == _UNTRUSTED_FOLDER

    def read(self, event: Event, state: TurnState) -> bool:
        match event["type"]:
            case "init":
                state.session = event["session_id"]
            case "message" if event["role"] == "assistant":
                state.last_words += event["content"]
            case "tool_use":
                state.last_words = ""
                state.start_tool(event["tool_id"], ToolUse.of(event["tool_name"], event["parameters"]))
            case "tool_result":
                state.running.discard(event["tool_id"])
                if event.get("error", {}).get("type") in _DENIALS:
                    state.denied.append(state.tools[event["tool_id"]].name)
            case "error":
                return False
            case "result":
                state.error = event.get("error", {}).get("message", "")
                state.tokens = total_tokens([state.earlier_tokens, _tokens_of_process(event["stats"])])
        return True


def _tokens_of_process(stats: Event) -> Tokens:
    # Only the total includes the model's thoughts.
    output = max(stats["output_tokens"], stats["total_tokens"] - stats["input_tokens"])
    return Tokens(input=stats["input"], cached=stats["cached"], output=output)
