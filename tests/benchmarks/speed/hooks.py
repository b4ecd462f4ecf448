"""The hook program as Claude Code runs it: a whole process for each event, in turns with the bare hook.

`python -m tests.benchmarks.speed.hooks CHECKOUT` gives the five everyday hooks' ratios on a clone of a real repository.
"""

import argparse
import copy
import os
import random
import secrets
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from teamgraph_cli.installation import compile_hooks
from tests.benchmarks.speed.floor import BARE_HOOK
from tests.benchmarks.speed.sheet import Sheet, heading, p50, p95, timed
from tests.support.hooks import HookSession
from tests.support.local_stack import LocalHome
from tests.support.scratch import scratch_folder
from tests.support.team import FILES

HOOK = Path(sys.executable).with_name("teamgraph-hook")
_PROMPT_MS, _FIRST_READ_MS, _TOOL_MS = 50, 45, 15
_START_RATIO, _PROMPT_RATIO, _FIRST_READ_RATIO, _EDIT_RATIO = 2.5, 2.2, 2.0, 1.9


def measure(home, prompts, sheet):
    _context_hooks(_Timer(home, None, sheet), prompts, sorted(home.root.rglob("*.py")))
    _guard(_Timer(_team_beside(home), "dev", sheet), len(prompts))


def measure_ratios(home, runs, sheet):
    """Compare the everyday hooks with the bare one at p50. The prompts are the subjects of the latest commits."""
    # With the usual deadline, one slow moment of the machine would end the run.
    timer, chance = _Timer(home, None, sheet, deadline_s="15"), random.Random(3)
    prompts = _git(home.root, "log", f"-{runs}", "--no-merges", "--format=%s").splitlines()
    sources = _git(home.root, "ls-files", "-z", "*.py", "*.js", "*.ts", "*.go", "*.rs", "*.java").split("\0")[:-1]
    files = [str(home.root / path) for path in chance.sample(sources, min(len(sources), runs))]
    timer.session.fire("SessionStart", source="startup")
    timer.session.settle()

    starts = [{"source": "startup", "session_id": secrets.token_hex(8)} for _ in range(runs)]
    replies = timer.ratio("Session start", "SessionStart", starts, _START_RATIO, then=timer.session.settle)
    assert all("You are" in reply for reply in replies)
    replies = timer.ratio("Prompt", "UserPromptSubmit", [{"prompt": each} for each in prompts], _PROMPT_RATIO)
    assert any("additionalContext" in reply for reply in replies), "it recalled nothing"
    timer.ratio(
        "After a first read", "PostToolUse", [_use("Read", file_path=file) for file in files], _FIRST_READ_RATIO
    )
    edits = [_use("Edit", file_path=file, old_string="import", new_string="import ") for file in files]
    assert not any(timer.ratio("Before an allowed edit", "PreToolUse", edits, _EDIT_RATIO))
    commands = [_use("Bash", command=f"grep -n import {shlex.quote(file)} | head") for file in files]
    assert not any(timer.ratio("Before an allowed command", "PreToolUse", commands, _EDIT_RATIO))
    timer.session.fire("SessionEnd", reason="other")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="a git repository, which is cloned and left as it is")
    parser.add_argument("--runs", type=int, default=60)
    options = parser.parse_args()
    compile_hooks()
    with scratch_folder() as folder, LocalHome(folder) as home:
        shutil.rmtree(home.root)
        _git(folder, "clone", "-q", options.checkout.resolve(), home.root)
        home.cli("init", "--client", "claude")
        home.cli("index", "--wait")
        # Until git's index is written again, every `git status` in a fresh clone reads the files' content.
        _git(home.root, "status")
        print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.")
        heading(options.checkout.resolve().name)
        measure_ratios(home, options.runs, Sheet(allowance=1))


def _git(folder, *arguments):
    return subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


def _context_hooks(timer, prompts, files):
    timer.session.fire("SessionStart", source="startup")
    timer.session.settle()
    replies = timer.row("Prompt hook", "UserPromptSubmit", [{"prompt": each} for each in prompts], _PROMPT_MS)
    assert sum("additionalContext" in reply for reply in replies) > len(prompts) / 4, "it recalled too little to count"
    timer.row("Activity hook, after a command", "PostToolUse", [_use("Bash", command="pytest -q")] * len(prompts))
    files = list(map(str, random.Random(3).sample(files, min(len(files), len(prompts)))))
    reads, edits = ([_use(tool, file_path=file) for file in files] for tool in ("Read", "Edit"))
    timer.row(
        "Activity hook, after the first read of a file, with what memory holds on it",
        "PostToolUse",
        reads,
        _FIRST_READ_MS,
    )
    timer.row("Activity hook, after an edit, starting the indexer", "PostToolUse", edits, then=timer.session.settle)
    timer.session.fire("SessionEnd", reason="other")


def _guard(timer, runs):
    change = {"old_string": "0", "new_string": "1"}
    calls = {
        "a read": _use("Read", file_path="src/cart.py"),
        "a command, which asks the server": _use("Bash", command="cd src && grep -n TOTAL *.py | sort > /dev/null"),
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
    _git(team.root, "init", "-q")
    team.cli("init", "--team", "--no-trial", "--no-index", "--client", "claude")
    return team


class _Timer:
    def __init__(self, place, agent, sheet, deadline_s=None):
        self.session = HookSession(place, agent=agent, TEAMGRAPH_HOOK_DEADLINE_S=deadline_s)
        self._sheet = sheet
        self._replies = []

    def row(self, work, event, payloads, target_ms=_TOOL_MS, then=lambda: None):
        """Report the time over the bare hook at p95, and return our hook's replies."""
        bare, ours = self._time(event, payloads, then)
        measured = f"{p95(ours):.0f} ms; at p50, {p50(ours) - p50(bare):.0f} ms over {p50(bare):.0f}"
        self._sheet.at_most(f"{work}, p95", measured, p95(ours) - p95(bare), target_ms, "ms over bare")
        return self._replies[1::2]

    def ratio(self, work, event, payloads, target, then=lambda: None):
        """Report the ratio to the bare hook at p50, and return our hook's replies."""
        bare, ours = self._time(event, payloads, then)
        measured = f"{p50(ours):.0f} ms (bare {p50(bare):.0f})"
        self._sheet.at_most(f"{work}, p50", measured, p50(ours) / p50(bare), target, "x bare")
        return self._replies[1::2]

    def _time(self, event, payloads, then):
        bare, ours, self._replies = [], [], []
        for fields in payloads:
            payload = self.session.payload(hook_event_name=event, **fields)
            bare.append(timed(self._run, BARE_HOOK, payload))
            ours.append(timed(self._run, [HOOK, "claude", event], payload))
            then()
        return bare, ours

    def _run(self, command, payload):
        where = {"cwd": self.session.place.root, "env": self.session.environment}
        done = subprocess.run(command, input=payload, capture_output=True, text=True, **where)
        assert done.returncode == 0 and "systemMessage" not in done.stdout, done.stdout + done.stderr
        self._replies.append(done.stdout)


if __name__ == "__main__":
    main()
