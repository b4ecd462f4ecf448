"""Other processes of this machine, told apart from later ones that reuse their pid."""

import os
import sys
from collections.abc import Mapping
from typing import NamedTuple

from teamgraph_core.local.home import AnyPath

_WRAPPERS = {"sh", "bash", "dash", "zsh", "fish", "ksh", "ash", "env", "uv", "uvx", "timeout", "nice"}


class Process(NamedTuple):
    pid: int
    parent: int
    name: str
    started: str

    @property
    def key(self) -> str:
        return f"{self.pid}@{self.started}"


def describe(pid: int) -> Process | None:
    """Return the live process with this pid, or None."""
    return _from_proc(pid) if sys.platform == "linux" else from_ps(pid)


def is_alive(key: str) -> bool:
    process = describe(int(key.partition("@")[0]))
    return process is not None and process.key == key


def this_process() -> Process:
    process = describe(os.getpid())
    if process is None:
        raise OSError("the table of processes cannot be read")
    return process


def client_process() -> Process:
    """Return the program that runs this hook or bridge: the nearest ancestor that is more than a shell."""
    process = describe(os.getppid()) or this_process()
    while (parent := describe(process.parent)) and (process.name in _WRAPPERS or _is_helper_of(process, parent)):
        process = parent
    return process


def detach(command: list[str], environment: Mapping[str, str], folder: AnyPath) -> int:
    """Start a program that is no child of ours and holds none of our streams, and return its pid."""
    import subprocess  # Late, because hooks seldom get here.

    # The shell exits at once, so a client that ends its children's whole tree does not find the program in it.
    shell = ["/bin/sh", "-c", '"$@" </dev/null >/dev/null 2>&1 & echo $!', "sh", *command]
    started = subprocess.check_output(
        shell, env=environment, cwd=folder, stdin=subprocess.DEVNULL, start_new_session=True
    )
    return int(started)


def _is_helper_of(process: Process, parent: Process) -> bool:
    # Cursor is many processes, and its hooks and servers need not be children of the same one.
    return process.name.lower().startswith("cursor") and parent.name.lower().startswith("cursor")


def _from_proc(pid: int) -> Process | None:
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            stat = file.read().decode(errors="replace")
    except OSError:
        return None
    head, _, tail = stat.rpartition(")")
    fields = tail.split()
    if not fields or fields[0] == "Z":
        return None
    return Process(pid, parent=int(fields[1]), name=head.partition("(")[2], started=fields[19])


def from_ps(pid: int) -> Process | None:
    """Describe a process on a system without /proc."""
    import subprocess  # Late, because Linux never needs it.

    columns = ["-o", "state=", "-o", "ppid=", "-o", "lstart=", "-o", "comm="]
    environment = {"LC_ALL": "C", "TZ": "UTC"}
    listing = subprocess.run(["/bin/ps", *columns, "-p", str(pid)], capture_output=True, env=environment, check=False)
    fields = listing.stdout.decode(errors="replace").strip().split(maxsplit=7)
    if len(fields) < 8 or fields[0].startswith("Z"):
        return None
    name = os.path.basename(fields[7]).lstrip("-")
    return Process(pid, parent=int(fields[1]), name=name, started=" ".join(fields[2:7]))
