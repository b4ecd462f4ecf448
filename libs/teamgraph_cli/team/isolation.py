"""What every bubblewrap sandbox starts from, and whether a checkout's team uses one."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from teamgraph_cli.team.folders import team_folder
from teamgraph_cli.team.private_home import CLIENT_FOLDERS
from teamgraph_core.errors import Unavailable
from teamgraph_core.local.state_files import read_state, write_state
from teamgraph_core.workspace.checkout import Checkout, find_checkout

ISOLATION_OPTIONS = [
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
    *("--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--die-with-parent"),
]
# Sockets work on a read-only mount, and those of tmux, Docker and the desktop session all run commands.
_SOCKET_FOLDERS = ("/tmp", "/var/tmp", "/run")
_SOCKET_VARIABLES = ("TMPDIR", "TMUX_TMPDIR", "XDG_RUNTIME_DIR")
_HIDDEN_VARIABLES = (
    *("TEAMGRAPH_TOKEN", "TEAMGRAPH_NATS_", "TEAMGRAPH_GIT_TOKENS", "NEO4J_", "VOYAGE_"),
    *("TMUX", "SSH_AUTH_SOCK", "DBUS_", "DISPLAY", "WAYLAND_DISPLAY"),
    *filter(None, (folder.variable for folder in CLIENT_FOLDERS.values())),
)
_CACHE_VARIABLES = (
    *("XDG_CACHE_HOME", "UV_CACHE_DIR", "PIP_CACHE_DIR", "POETRY_CACHE_DIR", "NPM_CONFIG_CACHE", "YARN_CACHE_FOLDER"),
    *("GOCACHE", "GOMODCACHE", "GOPATH", "CARGO_TARGET_DIR", "GRADLE_USER_HOME"),
)
"""They would send a tool to a folder that is read-only in the sandbox."""


def require_bubblewrap() -> str:
    """Return the program's path. Raises Unavailable, with the fix, unless it can make a sandbox here."""
    without = "or do without with --no-sandbox, which leaves scripts unchecked"
    if sys.platform != "linux":
        raise Unavailable("The sandbox needs Linux.")
    if not (program := shutil.which("bwrap")):
        raise Unavailable(f"The sandbox needs bubblewrap. Install the package of that name, {without}.")
    if problem := trial_problem(program):
        raise Unavailable(f"Bubblewrap cannot make a sandbox here ({problem}). Allow it user namespaces, {without}.")
    return program


def trial_problem(program: str, *options: str) -> str:
    """Return why bubblewrap cannot make a sandbox with these options, or an empty string."""
    command = [program, *ISOLATION_OPTIONS, *options, "/bin/sh", "-c", ":"]
    trial = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    return (trial.stderr.strip() or f"exit code {trial.returncode}") if trial.returncode else ""


def choose_sandbox(checkout: Checkout, wanted: bool | None = None) -> bool:
    """Record a person's `--sandbox` or `--no-sandbox` for the repository's jobs, and return the latest choice."""
    file = team_folder(find_checkout(checkout.main_tree)) / "sandbox.json"
    if wanted is not None:
        write_state(file, {"sandbox": wanted})
    return bool(read_state(file).get("sandbox", True))


def sandbox_environment(outside: Mapping[str, str]) -> dict[str, str]:
    """Return the variables without those that lead out of a sandbox."""
    kept = {
        name: value
        for name, value in outside.items()
        if not name.startswith(_HIDDEN_VARIABLES) and name.upper() not in _CACHE_VARIABLES
    }
    # A cache and a project lie on different mounts, between which uv warns that it cannot make hard links.
    return kept | {"TMPDIR": "/tmp", "UV_LINK_MODE": "copy"}


def socket_folders() -> list[Path]:
    """Return the folders that a sandbox replaces with empty ones, parents first."""
    tmux = f"{os.environ.get('TMUX_TMPDIR') or '/tmp'}/tmux-{os.getuid()}"
    stated = [*_SOCKET_FOLDERS, tmux, *filter(None, map(os.environ.get, _SOCKET_VARIABLES))]
    return sorted({Path(each).resolve() for each in stated if Path(each).is_dir()} - {Path.home().resolve(), Path("/")})


def installations(checkout: Checkout, covered: list[Path]) -> list[Path]:
    """Return the folders inside the covered ones that programs, this Python, git and name resolution are read from."""
    programs = [Path(folder) for folder in os.get_exec_path()]
    paths = [
        *(folder.parent if folder.name in ("bin", ".bin") else folder for folder in programs),
        *programs,
        *map(Path, (sys.prefix, sys.base_prefix, *sys.path)),
        Path(checkout.common_git_folder or checkout.folder),
        Path("/etc/resolv.conf").resolve().parent,
    ]
    found = sorted({path.resolve() for path in paths if path.is_absolute() and path.is_dir()})
    return [path for path in found if not set(path.parents).isdisjoint(covered) and may_be_shown(path)]


def may_be_shown(folder: Path) -> bool:
    """Return whether a folder can be mounted without uncovering the home folder or one that holds sockets."""
    return not any(hidden.is_relative_to(folder) for hidden in (*socket_folders(), Path.home().resolve()))


def tmpfs_mounts(folders: Iterable[Path]) -> list[str]:
    return [option for folder in folders for option in ("--tmpfs", str(folder))]


def read_only_mounts(paths: Iterable[Path]) -> list[str]:
    """Return options that show these paths. One that is deleted before the sandbox starts is left out."""
    return [option for path in paths for option in ("--ro-bind-try", str(path), str(path))]


def writable_mounts(paths: Iterable[Path]) -> list[str]:
    return [option for path in paths for option in ("--bind", str(path), str(path))]
