"""Small JSON files of local state, all of which can be rebuilt, and the keys that name them."""

import contextlib
import json
import os
from binascii import crc32
from collections.abc import Mapping
from typing import Any

from teamgraph_core.local.home import AnyPath, write_private


def read_state(path: AnyPath) -> dict[str, Any]:
    """Return the file's object. A missing or damaged file reads as empty."""
    try:
        with open(path, "rb") as file:
            state = json.load(file)
    except (OSError, ValueError):
        return {}
    return state if isinstance(state, dict) else {}


def write_state(path: AnyPath, state: Mapping[str, Any]) -> None:
    write_private(path, json.dumps(state))


def write_cache(path: AnyPath, state: Mapping[str, Any]) -> None:
    """Write state that can be computed again, ignoring a full or read-only disk."""
    with contextlib.suppress(OSError):
        write_state(path, state)


def remove_state(path: AnyPath) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)


def names_in(folder: AnyPath) -> list[str]:
    """List a folder in no order. A missing folder is empty."""
    return os.listdir(folder) if os.path.isdir(folder) else []


def file_stamp(path: AnyPath) -> str:
    """Return a value that changes whenever a file does. That of a missing file is empty."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def digest(text: str, digits: int = 16) -> str:
    """Return the first hexadecimal digits of a text's SHA-256."""
    import hashlib  # Late, because it loads OpenSSL, and the guard decides most calls without a digest.

    return hashlib.sha256(os.fsencode(text)).hexdigest()[:digits]


def folder_key(folder: str) -> str:
    """Return a short file name for state about a folder. Two folders can share one, so the state must name its own."""
    return f"{os.path.basename(folder)[:40]}-{crc32(os.fsencode(folder)):08x}"
