"""What a process can tell about the sandbox that it runs in."""

import os

SANDBOX_SOCKET = "/run/teamgraph/attendant"
"""Exists only inside the sandbox."""


def in_sandbox() -> bool:
    return os.path.exists(SANDBOX_SOCKET)


def is_read_only(path: str) -> bool:
    """Return whether a path, or else its nearest parent that exists, is mounted read-only."""
    while not os.path.exists(path):
        path = os.path.dirname(path)
    return bool(os.statvfs(path).f_flag & os.ST_RDONLY)
