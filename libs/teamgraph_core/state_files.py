"""Small JSON files of local state, all of which can be rebuilt."""

import json
from pathlib import Path
from typing import Any

from teamgraph_core.home import write_private


def read_state(path: Path) -> dict[str, Any]:
    """The file's object. A missing or damaged file reads as empty."""
    try:
        state = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return state if isinstance(state, dict) else {}


def write_state(path: Path, state: dict[str, Any]) -> None:
    write_private(path, json.dumps(state))
