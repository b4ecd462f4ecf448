"""Measures the disk space that a folder takes."""

import contextlib
import os
import time
from collections import deque
from pathlib import Path
from typing import NamedTuple

_BLOCK_BYTES = 512


class Size(NamedTuple):
    bytes: int
    is_complete: bool
    """False if the time ran out, so that the folder takes more."""


def measure(folder: Path, limit_s: float) -> Size:
    """Add up the blocks of all that is in a folder, for at most that long. Links are not followed."""
    deadline, total, pending = time.monotonic() + limit_s, 0, deque([str(folder)])
    while pending and time.monotonic() < deadline:
        # Agents and builds go on changing the folder meanwhile.
        with contextlib.suppress(OSError), os.scandir(pending.popleft()) as entries:
            for entry in entries:
                total += entry.stat(follow_symlinks=False).st_blocks * _BLOCK_BYTES
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
    return Size(total, not pending)
