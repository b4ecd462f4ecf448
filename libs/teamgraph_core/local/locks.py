"""Locks between processes. The kernel releases one when its holder dies, so none is ever stale."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from teamgraph_core.local.home import AnyPath, private_folder

_RETRY_S = 0.01


@contextmanager
def locked(path: AnyPath, wait_s: float) -> Iterator[int]:
    """Hold the lock, and yield its descriptor. Raises TimeoutError if another process keeps it for `wait_s`."""
    private_folder(os.path.dirname(path))
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        deadline = time.monotonic() + wait_s
        while not _try_lock(descriptor, fcntl.LOCK_EX):
            if time.monotonic() >= deadline:
                raise TimeoutError(f"another process holds {path}")
            time.sleep(_RETRY_S)
        yield descriptor
    finally:
        os.close(descriptor)


def is_held(path: AnyPath) -> bool:
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        return not _try_lock(descriptor, fcntl.LOCK_SH)
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
