"""Detects a full disk before a write does, because NATS answers a failed write with silence."""

import shutil
from pathlib import Path

from teamgraph_core.errors import DiskFull

MIN_FREE_BYTES = 32 * 2**20
"""Several of the largest writes fit in this."""


def disk_problem(folder: Path | None) -> str | None:
    """Return an error message if the folder exists and its disk is too full to write to."""
    try:
        if folder is None or (free := shutil.disk_usage(folder).free) >= MIN_FREE_BYTES:
            return None
    except OSError:
        return None
    return (
        f"The disk that holds {folder} is full: {free // 2**20} MB are free, and Teamgraph needs "
        f"{MIN_FREE_BYTES // 2**20} MB to store anything. Free some space, and try again."
    )


def require_free_space(folder: Path | None) -> None:
    """Raise DiskFull if the folder's disk is too full to write to."""
    if problem := disk_problem(folder):
        raise DiskFull(problem)
