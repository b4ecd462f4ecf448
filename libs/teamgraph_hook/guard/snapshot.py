"""This machine's copy of the policy in force in a checkout, which lets the guard decide without a server."""

import os
import time
from binascii import crc32

from teamgraph_core.home import home_folder
from teamgraph_core.lean import TYPE_CHECKING, Any, sha256_hex
from teamgraph_core.state_files import read_state, write_state
from teamgraph_hook.guard.matrix import Matrix

if TYPE_CHECKING:
    from teamgraph_core.checkout import Checkout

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
        root, policy = checkout.folder, project["policy"]
        found = checkout.git("rev-parse", "--git-path", "hooks", "--git-path", "config").splitlines()
        content = {
            "format": _FORMAT,
            "root": root,
            "time": time.time(),
            "roles": policy["roles"],
            "agents": policy["agents"],
            "git_paths": [os.path.normpath(os.path.join(root, path)) for path in found if path != os.devnull],
        }
        if project.get("applied"):
            _write(root, _POLICY, content)
        return cls(root, content)


def known_caller(root: str) -> dict[str, Any]:
    """The `name` and `role` that the server last gave for whoever this environment stands for, if it has."""
    return _read(root, _caller_file(_credential()))


def remember_caller(root: str, caller: dict[str, Any], agent: str = "") -> None:
    """Keep a `whoami` reply, for an agent or else for whoever this environment stands for."""
    if credential := agent or _credential():
        _write(root, _caller_file(credential), {"name": caller["name"], "role": caller["role"]})


def _credential() -> str:
    if token := os.environ.get("TEAMGRAPH_TOKEN", "").strip():
        return f"@{sha256_hex(os.fsencode(token))[:32]}"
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
