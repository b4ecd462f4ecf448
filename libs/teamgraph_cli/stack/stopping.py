"""Stopping the local stack on a person's word."""

import contextlib
import os
import signal
import time

from teamgraph_core.client.autostart import LocalStack
from teamgraph_core.errors import Unavailable
from teamgraph_core.local.locks import is_held

_STOP_TIMEOUT_S = 40.0
_POLL_S = 0.05


def stop() -> bool:
    """Stop the stack, and keep clients from bringing it back. False if it was not running."""
    stack = LocalStack()
    stack.mark_stopped(True)
    was_running, signalled = stack.running, None
    kill_at = time.monotonic() + _STOP_TIMEOUT_S
    while stack.running or is_held(stack.children_lock):
        number = signal.SIGTERM if time.monotonic() < kill_at else signal.SIGKILL
        if (pid := stack.supervisor_pid) and signalled != (pid, number):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
            signalled = (pid, number)
        if time.monotonic() > kill_at + _STOP_TIMEOUT_S:
            raise Unavailable(f"The stack does not stop: see {stack.log('supervisor')}.")
        time.sleep(_POLL_S)
    return was_running
