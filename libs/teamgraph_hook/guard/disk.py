"""Recognises a full disk, on which the guard can store nothing and must still let an agent free space."""

import errno
import os

from teamgraph_core.local.home import home_folder


def full_disk_notice(error: OSError | None = None) -> str:
    """Return a notice if the error, or the free space, shows that the home's disk is full. Otherwise it is empty."""
    folder = os.path.realpath(home_folder())
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    space = os.statvfs(folder)
    says_full = error is not None and error.errno in (errno.ENOSPC, errno.EDQUOT)
    if not (says_full or (space.f_blocks > 0 and space.f_bavail == 0)):
        return ""
    while not os.path.ismount(folder):
        folder = os.path.dirname(folder)
    return f"The disk at {folder}, which holds {home_folder()}, is full. Free some space on it."
