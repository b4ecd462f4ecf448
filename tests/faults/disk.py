"""A small disk that can really be filled: a tmpfs, in a mount namespace that only this run sees."""

import errno
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

_UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"]
_INSIDE = "FAULTS_IN_OWN_NAMESPACE"
_SIZE = "768m"


def enter_own_namespace():
    """Start this program again where it may mount. Returns whether it may: that takes Linux's user namespaces."""
    if os.environ.get(_INSIDE):
        return True
    if shutil.which("unshare") and subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode == 0:
        os.execvpe("unshare", [*_UNSHARE, sys.executable, *sys.orig_argv[1:]], os.environ | {_INSIDE: "1"})
    return False


@contextmanager
def mounted(folder):
    subprocess.run(["mount", "--types", "tmpfs", "--options", f"size={_SIZE}", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def full(folder):
    assert folder.is_mount(), "Only a disk of our own is ever filled."
    ballast, size, step = folder / "ballast", 0, 64 * 2**20
    with ballast.open("wb") as file:
        while step >= 4096:
            try:
                os.posix_fallocate(file.fileno(), size, step)
                size += step
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
                step //= 4
    try:
        yield
    finally:
        ballast.unlink()
