"""Keeps a program that runs in a session of its own from outliving the service that started it."""

import contextlib
import subprocess
from collections.abc import Iterator

# Its input closes when the service dies, however that happens.
_WATCHDOG = 'read _; kill -s KILL -- "-$1"'


@contextlib.contextmanager
def killed_if_orphaned(group: int) -> Iterator[None]:
    """Kill the process group if this process dies inside the block. The supervisor's signals do not reach it."""
    command = ["/bin/sh", "-c", _WATCHDOG, "sh", str(group)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as watchdog:
        try:
            yield
        finally:
            watchdog.kill()
