"""The hook program as Claude Code runs it: a whole process for each event."""

import json
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.speed.floor import BARE_HOOK
from tests.benchmarks.speed.sheet import p95, timed

HOOK = Path(sys.executable).with_name("teamgraph-hook")


def measure(home, prompts, sheet):
    def run(command, event, **fields):
        payload = {"session_id": "bench", "cwd": str(home.root), "hook_event_name": event, **fields}
        done = subprocess.run(
            command, input=json.dumps(payload), cwd=home.root, env=home.environment(), capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        replies.append(done.stdout)

    def over_bare(work, target, event, payloads):
        # In turns, so that both meet the same machine.
        pairs = [
            [timed(run, each, event, **fields) for each in (BARE_HOOK, [HOOK, "claude", event])] for fields in payloads
        ]
        bare, ours = map(p95, zip(*pairs, strict=True))
        sheet.at_most(work, f"{ours:.0f} ms", ours - bare, target, "ms over bare")

    replies = []
    run([HOOK, "claude", "SessionStart"], "SessionStart", source="startup")
    over_bare("Prompt hook, p95", 50, "UserPromptSubmit", [{"prompt": prompt} for prompt in prompts])
    assert sum("additionalContext" in reply for reply in replies) > len(prompts) / 4, "it recalled too little to count"
    read = {"tool_name": "Read", "tool_input": {"file_path": str(home.root / "cart.py")}}
    edit = {"tool_name": "Edit", "tool_input": {**read["tool_input"], "old_string": "2", "new_string": "3"}}
    command = {"tool_name": "Bash", "tool_input": {"command": "pytest -q"}, "tool_response": {"stdout": "ok"}}
    over_bare("Path guard, p95", 15, "PreToolUse", [read] * len(prompts))
    over_bare("Guard on an edit, with rules and reservations, p95", 15, "PreToolUse", [edit] * len(prompts))
    over_bare("Activity hook, p95", 15, "PostToolUse", [command] * len(prompts))
    assert not any("deny" in reply for reply in replies[-6 * len(prompts) :])
    run([HOOK, "claude", "SessionEnd"], "SessionEnd", reason="other")
