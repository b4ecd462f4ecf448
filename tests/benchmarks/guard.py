"""What the guard adds to a tool call, beyond a Python hook that only parses its input: `python -m` this module."""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time

from tests.support.deployment import Deployment
from tests.support.hooks import HOOK
from tests.support.team import team_project

RUNS = 100
BARE = [sys.executable, "-P", "-c", "import json, sys; json.load(sys.stdin)"]
GUARD = [*HOOK, "claude", "PreToolUse"]
CALLS = {
    "bare hook": (BARE, "Read", {}),
    "read": (GUARD, "Read", {"file_path": "src/cart.py"}),
    "shell command": (GUARD, "Bash", {"command": "cd src && grep -n TOTAL *.py | sort > /dev/null"}),
    "denied edit": (GUARD, "Write", {"file_path": "docs/guide.md", "content": "x"}),
    "allowed edit": (GUARD, "Write", {"file_path": "src/cart.py", "content": "x"}),
}


def clocks():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter(), used.ru_utime + used.ru_stime


def main():
    with tempfile.TemporaryDirectory() as folder, Deployment(folder, "gateway", "broker", "memory") as deployment:
        project = team_project(deployment)
        environment = project.environment(TEAMGRAPH_AGENT="dev")
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed hook runs from compiled files.
        times = {name: [] for name in CALLS}
        for _ in range(RUNS):  # Interleaved, so that a busy moment weighs on all alike.
            for name, (command, tool, arguments) in CALLS.items():
                payload = json.dumps({"cwd": str(project.root), "tool_name": tool, "tool_input": arguments}).encode()
                began = clocks()
                subprocess.run(command, input=payload, env=environment, capture_output=True, check=True)
                times[name].append([1000 * (end - start) for start, end in zip(began, clocks(), strict=True)])
    for name, taken in times.items():
        elapsed, processor = map(statistics.median, zip(*taken, strict=True))
        print(f"{name:<14} median {elapsed:5.1f} ms elapsed, {processor:5.1f} ms of the hook's processor time")


if __name__ == "__main__":
    main()
