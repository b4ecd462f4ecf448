"""Where local state lives, and how it is written."""

import os
from pathlib import Path

DEFAULT_URL = "http://127.0.0.1:8477"


def home() -> Path:
    """`TEAMGRAPH_HOME`: the folder that holds all local state. By default `~/.teamgraph`."""
    return Path(os.environ.get("TEAMGRAPH_HOME") or "~/.teamgraph").expanduser().absolute()


def private_folder(folder: Path) -> Path:
    """Create a folder, and any missing parents, for this user alone."""
    if not folder.is_dir():
        private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, so that no reader sees half of it. Only this user can read it."""
    draft = private_folder(path.parent) / f".{path.name}.{os.urandom(4).hex()}"
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="utf-8") as file:
        file.write(text)
    draft.replace(path)
