"""An agent's sandbox: a read-only machine, in which it writes only its role's paths and its own state."""

import contextlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from teamgraph_cli.installation import compile_hooks
from teamgraph_cli.team import isolation
from teamgraph_cli.team.build_folders import package_caches, private_build_folders
from teamgraph_cli.team.folders import remove_store, worktree_state
from teamgraph_cli.team.isolation import read_only_mounts, tmpfs_mounts, writable_mounts
from teamgraph_cli.team.layers import copy_mount, is_too_large_to_copy, overlay_mount
from teamgraph_cli.team.private_home import home_mounts, without_links
from teamgraph_cli.team.writable import has_no_links, writable_paths
from teamgraph_core.client.credentials import agent_token_file
from teamgraph_core.client.http import Client
from teamgraph_core.local.home import home, machine_folder, private_folder
from teamgraph_core.local.state_files import digest, file_stamp, read_state, write_state
from teamgraph_core.permissions.roles import Role
from teamgraph_core.workspace.checkout import Checkout, find_checkout
from teamgraph_hook.guard.sandbox import SANDBOX_SOCKET
from teamgraph_hook.guard.snapshot import Snapshot, folder_of

_CACHE_VARIABLES = ("RUFF_CACHE_DIR", "MYPY_CACHE_DIR", "HYPOTHESIS_STORAGE_DIRECTORY")
"""Of tools that would otherwise write at the top of the repository."""


class Sandbox:
    """One agent's sandbox. Creating it prepares `folder`, which holds the agent's home, state and scratch space.

    The agent works in the working tree of `snapshot`: the checkout, or a run's worktree. `shown` folders are read-only.
    """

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
        shown: Sequence[Path] = (),
    ) -> None:
        self.home = folder / "home"
        self.state = private_folder(folder / "state")
        """The agent's `TEAMGRAPH_HOME`."""
        self.socket = private_folder(folder / "run") / Path(SANDBOX_SOCKET).name
        self._checkout = checkout
        self._workplace = find_checkout(snapshot.root)
        self._is_in_worktree = self._workplace.folder != checkout.folder
        self._folder = folder
        self._workplace_state = worktree_state(folder, self._workplace.root) if self._is_in_worktree else folder
        self._program = isolation.require_bubblewrap()
        compile_hooks()
        token = Path(agent_token_file(api.url, api.project, agent))
        write_state(without_links(self.state, token.relative_to(home())), read_state(token))
        writable = writable_paths(self._workplace, snapshot, role)
        scratch = [path for name in role.scratch if _is_real_folder(path := self._workplace.root / name)]
        private = private_build_folders(self._workplace, writable, scratch, is_runs_worktree=self._is_in_worktree)
        self._options = [
            *isolation.ISOLATION_OPTIONS,
            *self._machine_mounts(client),
            *read_only_mounts([*filter(isolation.may_be_shown, shown), checkout.root, self._workplace.root]),
            *writable_mounts(path for path in writable if not _is_inside(path, private)),
            *self._scratch_mounts([path for path in scratch if not _is_inside(path, private)]),
        ]
        self._identity = [*self._state_mounts(), "--ro-bind", str(self.socket.parent), str(Path(SANDBOX_SOCKET).parent)]
        self._writable, self._private = writable, private
        self._stamps = self._mount_stamps()
        self.discard_layers()
        self._layers = [*self._package_mounts(), *(option for path in private for option in self._layer_mount(path))]

    def command(self, command: list[str], folder: Path, *, layers: bool = True) -> list[str]:
        """Return a command as run in the sandbox. Only one at a time may have the layers; to others they are absent."""
        options = [*self._options, *(self._layers if layers else []), *self._identity]
        return [self._program, *options, "--chdir", str(folder), "--", *command]

    def environment(self, outside: Mapping[str, str]) -> dict[str, str]:
        kept = isolation.sandbox_environment(outside)
        caches = {name: f"{Path.home()}/.cache/{name.lower()}" for name in _CACHE_VARIABLES}
        for_pytest = f"-o cache_dir=/tmp/pytest-cache {kept.get('PYTEST_ADDOPTS', '')}"
        return kept | caches | {"COVERAGE_FILE": "/tmp/.coverage", "PYTEST_ADDOPTS": for_pytest}

    def is_outdated(self) -> bool:
        """Return whether something outside has replaced a mounted path, as a rebase does, or has installed packages."""
        return self._mount_stamps() != self._stamps

    def discard_layers(self) -> None:
        """Delete what the agent wrote to installed packages and build output, so that it next sees the real ones."""
        remove_store(self._folder / "layers")

    def _mount_stamps(self) -> list[object]:
        packages = [path for folder in self._private for path in (folder, *folder.glob("lib/*/site-packages"))]
        inodes = [path.stat().st_ino for path in self._writable if path.exists()]
        return [*inodes, *map(file_stamp, packages)]

    def _machine_mounts(self, client: str | None) -> list[str]:
        real_home = Path.home().resolve()
        hidden = isolation.socket_folders()
        at_home = [folder for folder in hidden if real_home in folder.parents]
        options = tmpfs_mounts(folder for folder in hidden if folder not in at_home)
        options += [*home_mounts(self.home, client), *tmpfs_mounts(at_home)]
        # What the agent needs to run may be installed in a folder that has just been hidden.
        for path in isolation.installations(self._checkout, [*hidden, real_home / ".cache", real_home / ".npm"]):
            if path.is_relative_to(real_home):
                without_links(self.home, path.relative_to(real_home))
            options += read_only_mounts([path])
        return options

    def _package_mounts(self) -> list[str]:
        """Let the agent download packages beside the person's or, without overlays, into caches of its own."""
        options = []
        for cache in package_caches():
            with contextlib.suppress(OSError):
                cache.mkdir(exist_ok=True)
            if _is_real_folder(cache):
                store = self._folder / "packages" / digest(str(cache))
                overlay = overlay_mount(self._program, cache, store)
                options += overlay or ["--bind", str(private_folder(store / "own")), str(cache)]
        return options

    def _layer_mount(self, folder: Path) -> list[str]:
        store = self._folder / "layers" / digest(str(folder))
        if overlay := overlay_mount(self._program, folder, store):
            return overlay
        return copy_mount(folder, store, without=[folder] if is_too_large_to_copy(folder) else [])

    def _scratch_mounts(self, folders: list[Path]) -> list[str]:
        options = []
        for folder in folders:
            name = quote(folder.relative_to(self._workplace.root).as_posix(), safe="")
            options += ["--bind", str(private_folder(self._workplace_state / "scratch" / name)), str(folder)]
        return options

    def _state_mounts(self) -> list[str]:
        """Hide everyone's tokens, the person's login and the stack's credentials behind the agent's own state."""
        path, real_home = home().resolve(), Path.home().resolve()
        if path.is_relative_to(real_home):
            without_links(self.home, path.relative_to(real_home))
        options = ["--bind", str(self.state), str(path)]
        for shared in (Path(folder_of(self._workplace.folder)), home() / "capture", Path(machine_folder())):
            without_links(self.state, relative := shared.relative_to(home()))
            options += ["--ro-bind", str(private_folder(shared)), str(path / relative)]
        return options


def _is_real_folder(path: Path) -> bool:
    return has_no_links(path) and path.is_dir()


def _is_inside(path: Path, folders: list[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)
