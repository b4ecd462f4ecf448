"""The bubblewrap sandbox: a read-only machine, in which an agent writes only its role's paths and its own state."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import quote

from teamgraph_cli.installation import compile_hooks
from teamgraph_cli.team.private_home import CLIENT_FOLDERS, home_mounts, without_links
from teamgraph_cli.team.writable import has_no_links, writable_paths
from teamgraph_core.client.credentials import agent_token_file
from teamgraph_core.client.http import Client
from teamgraph_core.errors import Unavailable
from teamgraph_core.local.home import home, machine_folder, private_folder
from teamgraph_core.local.state_files import read_state, write_state
from teamgraph_core.permissions.roles import Role
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook.guard.sandbox import SANDBOX_SOCKET
from teamgraph_hook.guard.snapshot import Snapshot, folder_of

_ISOLATION_OPTIONS = [
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
    *("--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--die-with-parent"),
]
# Sockets work on a read-only mount, and those of tmux, Docker and the desktop session all run commands.
_SOCKET_FOLDERS = ("/tmp", "/var/tmp", "/run")
_SOCKET_VARIABLES = ("TMPDIR", "TMUX_TMPDIR", "XDG_RUNTIME_DIR")
_CACHE_VARIABLES = ("RUFF_CACHE_DIR", "MYPY_CACHE_DIR", "HYPOTHESIS_STORAGE_DIRECTORY")
"""Of tools that would otherwise write at the top of the repository."""
_HIDDEN_VARIABLES = (
    *("TEAMGRAPH_TOKEN", "TEAMGRAPH_NATS_", "NEO4J_", "VOYAGE_"),
    *("TMUX", "SSH_AUTH_SOCK", "DBUS_", "DISPLAY", "WAYLAND_DISPLAY", "XDG_CACHE_HOME"),
    *filter(None, (folder.variable for folder in CLIENT_FOLDERS.values())),
)


def require_bubblewrap() -> str:
    """Return the program's path. Raises Unavailable, with the fix, unless it can make a sandbox here."""
    without = "or do without with --no-sandbox, which leaves scripts unchecked"
    if sys.platform != "linux":
        raise Unavailable("The sandbox needs Linux.")
    if not (program := shutil.which("bwrap")):
        raise Unavailable(f"The sandbox needs bubblewrap. Install the package of that name, {without}.")
    trial = subprocess.run([program, *_ISOLATION_OPTIONS, "/bin/sh", "-c", ":"], capture_output=True, text=True)
    if trial.returncode:
        raise Unavailable(
            f"Bubblewrap cannot make a sandbox here ({trial.stderr.strip()}). Allow it user namespaces, {without}."
        )
    return program


class Sandbox:
    """One agent's sandbox. Creating it prepares `folder`, which holds the agent's home, state and scratch space."""

    def __init__(
        self,
        checkout: Checkout,
        snapshot: Snapshot,
        role: Role,
        *,
        agent: str,
        api: Client,
        client: str | None,
        folder: Path,
    ) -> None:
        self.state = private_folder(folder / "state")
        """The agent's `TEAMGRAPH_HOME`."""
        self.socket = private_folder(folder / "run") / Path(SANDBOX_SOCKET).name
        self._checkout = checkout
        self._folder = folder
        self._program = require_bubblewrap()
        compile_hooks()
        token = Path(agent_token_file(api.url, api.project, agent))
        write_state(without_links(self.state, token.relative_to(home())), read_state(token))
        self._options = [
            *_ISOLATION_OPTIONS,
            *self._machine_mounts(client),
            *self._repository_mounts(snapshot, role),
            *self._state_mounts(),
            *("--ro-bind", str(self.socket.parent), str(Path(SANDBOX_SOCKET).parent)),
        ]

    def command(self, command: list[str], folder: Path) -> list[str]:
        return [self._program, *self._options, "--chdir", str(folder), "--", *command]

    def environment(self, outside: Mapping[str, str]) -> dict[str, str]:
        kept = {name: value for name, value in outside.items() if not name.startswith(_HIDDEN_VARIABLES)}
        caches = {name: f"{Path.home()}/.cache/{name.lower()}" for name in _CACHE_VARIABLES}
        for_pytest = f"-o cache_dir=/tmp/pytest-cache {kept.get('PYTEST_ADDOPTS', '')}"
        return kept | caches | {"TMPDIR": "/tmp", "COVERAGE_FILE": "/tmp/.coverage", "PYTEST_ADDOPTS": for_pytest}

    def _machine_mounts(self, client: str | None) -> list[str]:
        real_home = Path.home().resolve()
        tmux = f"{os.environ.get('TMUX_TMPDIR') or '/tmp'}/tmux-{os.getuid()}"
        stated = [*_SOCKET_FOLDERS, tmux, *filter(None, map(os.environ.get, _SOCKET_VARIABLES))]
        hidden = sorted({Path(each).resolve() for each in stated if Path(each).is_dir()} - {real_home, Path("/")})
        at_home = [folder for folder in hidden if real_home in folder.parents]
        options = _tmpfs_mounts(folder for folder in hidden if folder not in at_home)
        options += [*home_mounts(self._folder / "home", client), *_tmpfs_mounts(at_home)]
        # What the agent needs to run may be installed in a folder that has just been hidden.
        covered = [*hidden, real_home / ".cache", real_home / ".npm"]
        for path in _installations(self._checkout):
            is_covered = any(folder in path.parents for folder in covered)
            if is_covered and not any(each.is_relative_to(path) for each in (*hidden, real_home)):
                if path.is_relative_to(real_home):
                    without_links(self._folder / "home", path.relative_to(real_home))
                options += ["--ro-bind", str(path), str(path)]
        return options

    def _repository_mounts(self, snapshot: Snapshot, role: Role) -> list[str]:
        root = self._checkout.root
        options = ["--ro-bind", str(root), str(root)]
        for path in writable_paths(self._checkout, snapshot, role):
            options += ["--bind", str(path), str(path)]
        for name in role.scratch:
            if has_no_links(root / name) and (root / name).is_dir():
                own = private_folder(self._folder / "scratch" / quote(name, safe=""))
                options += ["--bind", str(own), str(root / name)]
        return options

    def _state_mounts(self) -> list[str]:
        """Hide everyone's tokens, the person's login and the stack's credentials behind the agent's own state."""
        path, real_home = home().resolve(), Path.home().resolve()
        if path.is_relative_to(real_home):
            without_links(self._folder / "home", path.relative_to(real_home))
        options = ["--bind", str(self.state), str(path)]
        for shared in (Path(folder_of(str(self._checkout.root))), home() / "capture", Path(machine_folder())):
            without_links(self.state, relative := shared.relative_to(home()))
            options += ["--ro-bind", str(private_folder(shared)), str(path / relative)]
        return options


def _tmpfs_mounts(folders: Iterable[Path]) -> list[str]:
    return [option for folder in folders for option in ("--tmpfs", str(folder))]


def _installations(checkout: Checkout) -> list[Path]:
    """Return the folders that programs, this Python, git and name resolution are read from."""
    programs = [Path(folder) for folder in os.get_exec_path()]
    paths = [
        *(folder.parent if folder.name in ("bin", ".bin") else folder for folder in programs),
        *programs,
        *map(Path, (sys.prefix, sys.base_prefix, *sys.path)),
        checkout.root / checkout.git("rev-parse", "--git-common-dir"),
        Path("/etc/resolv.conf").resolve().parent,
    ]
    return sorted({path.resolve() for path in paths if path.is_absolute() and path.is_dir()})
