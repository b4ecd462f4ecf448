"""Small JSON files of local state, all of which can be rebuilt."""

import contextlib
import json
import os
from typing import Any

from teamgraph_core.local.home import AnyPath, write_private


def read_state(path: AnyPath) -> dict[str, Any]:
    """The file's object. A missing or damaged file reads as empty."""
    try:
        with open(path, "rb") as file:
            state = json.load(file)
    except (OSError, ValueError):
        return {}
    return state if isinstance(state, dict) else {}


def write_state(path: AnyPath, state: dict[str, Any]) -> None:
    write_private(path, json.dumps(state))


def remove_state(path: AnyPath) -> None:
    """Another process may have removed it already."""
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)


def names_in(folder: AnyPath) -> list[str]:
    """In no order. A folder that was never made is empty."""
    return os.listdir(folder) if os.path.isdir(folder) else []
