"""Runs a command, and ends it with all that it started as soon as a pipe from `teamgraph work` closes.

The kernel closes that pipe when `work` is killed, so no client outlives it. Only the standard library is loaded.
"""

import contextlib
import ctypes
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

from teamgraph_core.local.processes import describe

GRACE_S = 5.0
_POLL_S = 0.05
_PR_SET_CHILD_SUBREAPER = 36
_NOT_STARTED = 127
_HOOK_WORKER = b"teamgraph_hook.worker"
_LOCAL_STACK = b"teamgraph_cli.stack"


def supervise(lifeline: int, command: list[str]) -> int:
    """Return the command's exit status, as a shell would give it."""
    if sys.platform == "linux":
        # Clients give each shell command a session of its own. Its orphans come to us, where they can be found.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        child = subprocess.Popen(command, process_group=0)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return _NOT_STARTED
    try:
        while child.poll() is None and not select.select([lifeline], [], [], _POLL_S)[0]:
            pass
    finally:
        _end(child)
    return child.returncode if child.returncode >= 0 else 128 - child.returncode


def _end(child: subprocess.Popen[bytes]) -> None:
    if child.poll() is None:
        _signal_group(child, signal.SIGTERM)
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(GRACE_S)
    _signal_group(child, signal.SIGKILL)
    child.wait()
    deadline = time.monotonic() + GRACE_S
    while orphans := _orphans():
        is_late = time.monotonic() > deadline
        for pid, arguments in orphans.items():
            # The hook's worker is storing the conversation.
            if is_late or _HOOK_WORKER not in arguments:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, signal.SIGKILL)
        if time.monotonic() > deadline + GRACE_S:
            return
        time.sleep(_POLL_S)


def _signal_group(child: subprocess.Popen[bytes], number: signal.Signals) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, number)


def _orphans() -> dict[int, list[bytes]]:
    """Return the arguments of each child of this process. A local stack that a hook started again is left out."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        if (process := describe(int(folder.name))) and process.parent == os.getpid():
            with contextlib.suppress(OSError):
                found[process.pid] = (folder / "cmdline").read_bytes().split(b"\0")
    return {pid: arguments for pid, arguments in found.items() if _LOCAL_STACK not in arguments}


if __name__ == "__main__":
    sys.exit(supervise(int(sys.argv[1]), sys.argv[2:]))
