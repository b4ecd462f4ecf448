"""This machine's copy of the policy in force in a checkout, which lets the guard decide without a server."""

import hashlib
import os
import time
from binascii import crc32
from typing import TYPE_CHECKING, Any

from teamgraph_core.local.home import home_folder
from teamgraph_core.local.state_files import read_state, write_state
from teamgraph_hook.guard.matrix import Matrix

if TYPE_CHECKING:
    from teamgraph_core.workspace.checkout import Checkout

_FORMAT = 1
_POLICY = "policy.json"


def folder_of(root: str) -> str:
    return os.path.join(home_folder(), "policies", f"{os.path.basename(root)[:40]}-{crc32(os.fsencode(root)):08x}")


class Snapshot:
    def __init__(self, root: str, content: dict[str, Any]) -> None:
        self.root = root
        self.matrix = Matrix(content)
        self.git_paths: list[str] = content["git_paths"]
        """Where git keeps this checkout's hooks and settings, which can be anywhere."""
        self._content = content
        self.age_s: float = time.time() - content["time"]

    @classmethod
    def load(cls, root: str) -> "Snapshot | None":
        """None when there is none that can be used."""
        content = _read(root, _POLICY)
        try:
            return cls(root, content) if (content["format"], content["root"]) == (_FORMAT, root) else None
        except (KeyError, TypeError, AttributeError):
            return None

    @classmethod
    def without_roles(cls, root: str) -> "Snapshot":
        return cls(root, {"roles": {}, "agents": {}, "git_paths": [], "time": time.time()})

    @classmethod
    def save(cls, checkout: "Checkout", project: dict[str, Any]) -> "Snapshot":
        """Keep the policy of a `project_get` reply, if a person has applied one."""
        snapshot = cls.of(checkout, project["policy"])
        if project.get("applied"):
            snapshot.keep()
        return snapshot

    @classmethod
    def of(cls, checkout: "Checkout", policy: dict[str, Any]) -> "Snapshot":
        """Make one without storing it."""
        root = checkout.folder
        found = checkout.git("rev-parse", "--git-path", "hooks", "--git-path", "config").splitlines()
        content = {
            "format": _FORMAT,
            "root": root,
            "time": time.time(),
            "roles": policy["roles"],
            "agents": policy["agents"],
            "git_paths": [os.path.normpath(os.path.join(root, path)) for path in found if path != os.devnull],
        }
        return cls(root, content)

    def keep(self) -> None:
        _write(self.root, _POLICY, self._content)


def known_caller(root: str) -> dict[str, Any]:
    """Return what the server last said of whoever this environment stands for, if it has.

    That is the `name`, the `role`, and the `default_role` that the policy then gave to an agent of that name.
    """
    return _read(root, _caller_file(_credential()))


def remember_caller(snapshot: Snapshot, caller: dict[str, Any], agent: str = "") -> None:
    """Keep a `whoami` reply, for an agent or else for whoever this environment stands for."""
    if credential := agent or _credential():
        default_role = snapshot.matrix.role_of(caller["name"]).name
        known = {"name": caller["name"], "role": caller["role"], "default_role": default_role}
        _write(snapshot.root, _caller_file(credential), known)


def _credential() -> str:
    if token := os.environ.get("TEAMGRAPH_TOKEN", "").strip():
        return f"@{hashlib.sha256(os.fsencode(token)).hexdigest()[:32]}"
    return os.environ.get("TEAMGRAPH_AGENT", "").strip()


def _caller_file(credential: str) -> str:
    return f"caller-{credential.replace('/', '_')}.json"


def _read(root: str, name: str) -> dict[str, Any]:
    return read_state(f"{folder_of(root)}/{name}")


def _write(root: str, name: str, content: dict[str, Any]) -> None:
    folder = folder_of(root)
    # In the sandbox the folder is read-only, and is kept current from outside.
    if not os.path.isdir(folder) or os.access(folder, os.W_OK):
        write_state(f"{folder}/{name}", content)
