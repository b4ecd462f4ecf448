"""Whether a session is captured for the team, for its agent alone, or not at all."""

import os
from pathlib import Path

from teamgraph_core.state_files import read_state, write_state
from teamgraph_hook.records import State

ON, PRIVATE, PAUSED = "on", "private", "paused"


def project_mode(folder: Path) -> str:
    return str(read_state(folder / "capture.json").get("mode", ON))


def set_project_mode(folder: Path, mode: str) -> None:
    write_state(folder / "capture.json", {"mode": mode})


def session_mode(folder: Path, state: State) -> str:
    return (
        PAUSED if state.get("forgotten") else state.get("capture") or state.get("asked_capture") or project_mode(folder)
    )


def mode_from_environment() -> str | None:
    """`TEAMGRAPH_CAPTURE`. Any other word than the two that capture means not to."""
    asked = os.environ.get("TEAMGRAPH_CAPTURE", "").strip().lower()
    return (asked if asked in (ON, PRIVATE) else PAUSED) if asked else None
