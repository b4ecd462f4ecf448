"""Bubblewrap as it was before 0.11, which most distributions still ship."""

import os
import shutil

_OLD = """#!/bin/sh
for option; do case $option in --overlay-src) echo "bwrap: Unknown option $option" >&2; exit 1;; esac; done
exec {program} "$@"
"""


def without_overlays(folder):
    """Return a PATH on which bubblewrap refuses overlays."""
    program = folder / "old-bubblewrap" / "bwrap"
    program.parent.mkdir()
    program.write_text(_OLD.format(program=shutil.which("bwrap")))
    program.chmod(0o755)
    return f"{program.parent}{os.pathsep}{os.environ['PATH']}"
