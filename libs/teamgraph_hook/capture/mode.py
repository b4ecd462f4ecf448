"""Whether a session is captured for the team, for its agent alone, or not at all."""

import os

from teamgraph_core.local.home import home_folder
from teamgraph_core.local.state_files import read_state, write_state
from teamgraph_hook.state import SessionState

ON, PRIVATE, PAUSED = "on", "private", "paused"


def project_mode(folder: str) -> str:
    return str(read_state(_mode_file(folder)).get("mode", ON))


def set_project_mode(folder: str, mode: str) -> None:
    write_state(_mode_file(folder), {"mode": mode})


def session_mode(folder: str, state: SessionState) -> str:
    """Return the mode set by `teamgraph capture --session`, else by `TEAMGRAPH_CAPTURE`, else the project's."""
    if state.get("forgotten"):
        return PAUSED
    return state.get("capture") or state.get("asked_capture") or project_mode(folder)


def lane_of(mode: str) -> str | None:
    """Return the lane to capture into, or None for the role's default."""
    return PRIVATE if mode == PRIVATE else None


def mode_from_environment() -> str | None:
    """Return `TEAMGRAPH_CAPTURE`, the mode of a session that starts with it: `on` or `private`. Any other pauses it."""
    asked = os.environ.get("TEAMGRAPH_CAPTURE", "").strip().lower()
    if not asked:
        return None
    return asked if asked in (ON, PRIVATE) else PAUSED


def _mode_file(sessions: str) -> str:
    # It is kept apart from the sessions' own files, so that a sandbox can show it to an agent read-only.
    return f"{home_folder()}/capture/{os.path.basename(sessions)}.json"
