"""Where local state lives, and how it is written."""

import os
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from pathlib import Path

AnyPath = str | os.PathLike[str]
PathT = TypeVar("PathT", bound=AnyPath)


def home_folder() -> str:
    """Return `TEAMGRAPH_HOME`, the folder that holds all local state. By default it is `~/.teamgraph`."""
    return os.path.abspath(os.path.expanduser(os.environ.get("TEAMGRAPH_HOME") or "~/.teamgraph"))


def home() -> "Path":
    from pathlib import Path  # Late, because it would add 3 ms to every hook.

    return Path(home_folder())


def machine_folder() -> str:
    """Return the folder for state that holds no secret, which a sandbox may therefore be shown."""
    return f"{home_folder()}/machine"


def private_folder(folder: PathT) -> PathT:
    """Create a folder, and any missing parents, for this user alone."""
    if not os.path.isdir(folder):
        private_folder(os.path.dirname(os.path.abspath(str(folder))))
        os.makedirs(folder, mode=0o700, exist_ok=True)
    return folder


def write_private(path: AnyPath, text: str) -> None:
    """Replace a file atomically with one that only this user can read."""
    folder, name = os.path.split(os.path.abspath(path))
    temporary = f"{private_folder(folder)}/.{name}.{os.urandom(4).hex()}"
    with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(text.encode())
    os.replace(temporary, path)
