"""Marks a machine whose person has imported sessions for themselves alone, so that the guard can keep agents out."""

import os

from teamgraph_core.local.home import home_folder
from teamgraph_core.local.state_files import write_state


def note_private_import() -> None:
    write_state(_marker(), {})


def has_private_import() -> bool:
    return os.path.exists(_marker())


def _marker() -> str:
    return f"{home_folder()}/private-import"
