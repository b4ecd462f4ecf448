"""Compares paths as this machine's file system does."""

import sys

from teamgraph_core.paths import nfc

_IGNORES_CASE = sys.platform == "darwin"


def normalize(path: str) -> str:
    """Return the form in which paths and globs are compared."""
    return nfc(path).casefold() if _IGNORES_CASE else nfc(path)


def is_within(path: str, folder: str) -> bool:
    """Return whether a path is the folder or lies below it. The empty folder holds every path."""
    return not folder or normalize(f"{path}/").startswith(normalize(folder.rstrip("/") + "/"))
