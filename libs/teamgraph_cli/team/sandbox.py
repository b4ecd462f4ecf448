"""The bubblewrap sandbox: a read-only machine, in which an agent writes only its role's paths and its own state."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from teamgraph_cli.installation import compile_hooks
from teamgraph_cli.team.isolation import (
    ISOLATION_OPTIONS,
    installations,
    require_bubblewrap,
    sandbox_environment,
    socket_folders,
    tmpfs_mounts,
)
from teamgraph_cli.team.private_home import home_mounts, without_links
from teamgraph_cli.team.writable import has_no_links, writable_paths
from teamgraph_core.client.credentials import agent_token_file
from teamgraph_core.client.http import Client
from teamgraph_core.local.home import home, machine_folder, private_folder
from teamgraph_core.local.state_files import read_state, write_state
from teamgraph_core.permissions.roles import Role
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook.guard.sandbox import SANDBOX_SOCKET
from teamgraph_hook.guard.snapshot import Snapshot, folder_of

_CACHE_VARIABLES = ("RUFF_CACHE_DIR", "MYPY_CACHE_DIR", "HYPOTHESIS_STORAGE_DIRECTORY")
"""Of tools that would otherwise write at the top of the repository."""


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
            *ISOLATION_OPTIONS,
            *self._machine_mounts(client),
            *self._repository_mounts(snapshot, role),
            *self._state_mounts(),
            *("--ro-bind", str(self.socket.parent), str(Path(SANDBOX_SOCKET).parent)),
        ]

    def command(self, command: list[str], folder: Path) -> list[str]:
        return [self._program, *self._options, "--chdir", str(folder), "--", *command]

    def environment(self, outside: Mapping[str, str]) -> dict[str, str]:
        kept = sandbox_environment(outside)
        caches = {name: f"{Path.home()}/.cache/{name.lower()}" for name in _CACHE_VARIABLES}
        for_pytest = f"-o cache_dir=/tmp/pytest-cache {kept.get('PYTEST_ADDOPTS', '')}"
        return kept | caches | {"COVERAGE_FILE": "/tmp/.coverage", "PYTEST_ADDOPTS": for_pytest}

    def _machine_mounts(self, client: str | None) -> list[str]:
        real_home = Path.home().resolve()
        hidden = socket_folders()
        at_home = [folder for folder in hidden if real_home in folder.parents]
        options = tmpfs_mounts(folder for folder in hidden if folder not in at_home)
        options += [*home_mounts(self._folder / "home", client), *tmpfs_mounts(at_home)]
        # What the agent needs to run may be installed in a folder that has just been hidden.
        covered = [*hidden, real_home / ".cache", real_home / ".npm"]
        for path in installations(self._checkout, covered):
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
