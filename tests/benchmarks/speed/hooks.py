"""The hook program as Claude Code runs it: a whole process for each event, in turns with the bare hook."""

import copy
import random
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.speed.floor import BARE_HOOK
from tests.benchmarks.speed.sheet import p50, p95, timed
from tests.support.hooks import HookSession
from tests.support.team import FILES

HOOK = Path(sys.executable).with_name("teamgraph-hook")
_PROMPT_MS, _TOOL_MS = 50, 15


def measure(home, prompts, sheet):
    _context_hooks(_Timer(home, None, sheet), prompts, sorted(home.root.rglob("*.py")))
    _guard(_Timer(_team_beside(home), "dev", sheet), len(prompts))


def _context_hooks(timer, prompts, files):
    timer.session.fire("SessionStart", source="startup")
    timer.session.settle()
    replies = timer.row("Prompt hook", "UserPromptSubmit", [{"prompt": each} for each in prompts], _PROMPT_MS)
    assert sum("additionalContext" in reply for reply in replies) > len(prompts) / 4, "it recalled too little to count"
    timer.row("Activity hook, after a command", "PostToolUse", [_use("Bash", command="pytest -q")] * len(prompts))
    files = list(map(str, random.Random(3).sample(files, min(len(files), len(prompts)))))
    reads, edits = ([_use(tool, file_path=file) for file in files] for tool in ("Read", "Edit"))
    timer.row("Activity hook, after the first read of a file, with what memory holds on it", "PostToolUse", reads)
    timer.row("Activity hook, after an edit, starting the indexer", "PostToolUse", edits, then=timer.session.settle)
    timer.session.fire("SessionEnd", reason="other")


def _guard(timer, runs):
    change = {"old_string": "0", "new_string": "1"}
    calls = {
        "a read": _use("Read", file_path="src/cart.py"),
        "a shell command": _use("Bash", command="cd src && grep -n TOTAL *.py | sort > /dev/null"),
        "a denied edit": _use("Edit", file_path="docs/guide.md", **change),
        "an allowed edit, which asks the server": _use("Edit", file_path="src/cart.py", **change),
    }
    for name, call in calls.items():
        replies = timer.row(f"Path guard, {name}", "PreToolUse", [call] * runs)
        assert replies
        assert all("may not modify" in reply if name == "a denied edit" else not reply for reply in replies)


def _use(tool, **arguments):
    return {"tool_name": tool, "tool_input": arguments}


def _team_beside(home):
    """A second repository on the same stack, with the six starter roles."""
    team = copy.copy(home)
    team.root = home.root.with_name("team")
    for name, text in FILES.items():
        (team.root / name).parent.mkdir(parents=True, exist_ok=True)
        (team.root / name).write_text(text)
    subprocess.run(["git", "init", "-q"], cwd=team.root, check=True)
    team.cli("init", "--team", "--no-index", "--client", "claude")
    return team


class _Timer:
    def __init__(self, place, agent, sheet):
        self.session = HookSession(place, agent=agent, TEAMGRAPH_HOOK_DEADLINE_S=None)
        self._sheet = sheet
        self._replies = []

    def row(self, work, event, payloads, target_ms=_TOOL_MS, then=lambda: None):
        """Returns our hook's replies."""
        bare, ours, self._replies = [], [], []
        for fields in payloads:
            payload = self.session.payload(hook_event_name=event, **fields)
            bare.append(timed(self._run, BARE_HOOK, payload))
            ours.append(timed(self._run, [HOOK, "claude", event], payload))
            then()
        measured = f"{p95(ours):.0f} ms; at p50, {p50(ours) - p50(bare):.0f} ms over {p50(bare):.0f}"
        self._sheet.at_most(f"{work}, p95", measured, p95(ours) - p95(bare), target_ms, "ms over bare")
        return self._replies[1::2]

    def _run(self, command, payload):
        where = {"cwd": self.session.place.root, "env": self.session.environment}
        done = subprocess.run(command, input=payload, capture_output=True, text=True, **where)
        assert done.returncode == 0 and "systemMessage" not in done.stdout, done.stdout + done.stderr
        self._replies.append(done.stdout)
