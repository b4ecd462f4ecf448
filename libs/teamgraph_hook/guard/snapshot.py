"""The guard's saved state: a checkout's copy of the policy in force, and each caller's role. It needs no server."""

import os
import time
from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict, cast

from teamgraph_core.local.home import home_folder
from teamgraph_core.local.state_files import digest, file_stamp, folder_key, read_state, write_state
from teamgraph_core.permissions.roles import AgentSpec, PermissionMatrix, RoleSpec
from teamgraph_core.workspace.checkout import Checkout

TOKEN_MARK = "@"
"""Starts a credential that stands for a token. No agent's name does."""

_FORMAT = 1
_POLICY_FILE = "policy.json"
_GLOBAL_GIT_SETTINGS = ("~/.gitconfig", "~/.config/git/config")


class SavedPolicy(TypedDict):
    format: int
    root: str
    time: float
    roles: dict[str, RoleSpec]
    agents: dict[str, AgentSpec]
    git_paths: list[str]
    """Where git keeps this checkout's hooks and settings, which can be anywhere."""
    git_stamp: NotRequired[str]
    """Changes with git's settings, which decide those paths."""
    has_rules: NotRequired[bool]


class SavedCaller(TypedDict, total=False):
    """What the server last said about a credential. It is empty if the server was never asked."""

    name: str
    role: str
    default_role: str
    """The role that the policy then gave to an agent of that name."""


class Snapshot:
    def __init__(self, saved: SavedPolicy) -> None:
        self.root = saved["root"]
        self.matrix = PermissionMatrix(saved["roles"], saved["agents"])
        self.git_paths = saved["git_paths"]
        self.has_rules = saved.get("has_rules", False)
        self.age_s = time.time() - saved["time"]
        self._saved = saved

    @classmethod
    def load(cls, root: str) -> "Snapshot | None":
        """Return a checkout's snapshot, or None if it is missing or damaged."""
        saved = cast(SavedPolicy, read_state(f"{folder_of(root)}/{_POLICY_FILE}"))
        try:
            return cls(saved) if (saved["format"], saved["root"]) == (_FORMAT, root) else None
        except (KeyError, TypeError, AttributeError):
            return None

    @classmethod
    def of(cls, checkout: Checkout, policy: Mapping[str, Any], git_paths: list[str] | None = None) -> "Snapshot":
        """Return a snapshot that is not stored yet. Without `git_paths`, git is asked for them."""
        git_paths = git_paths or _find_git_paths(checkout)
        saved = SavedPolicy(
            format=_FORMAT,
            root=checkout.folder,
            time=time.time(),
            roles=policy["roles"],
            agents=policy["agents"],
            git_paths=git_paths,
            git_stamp=_git_stamp(git_paths),
            has_rules=states_rules(policy),
        )
        return cls(saved)

    @classmethod
    def without_roles(cls, root: str) -> "Snapshot":
        return cls.of(Checkout(root, None), {"roles": {}, "agents": {}})

    @classmethod
    def save(cls, checkout: Checkout, project: Mapping[str, Any], git_paths: list[str] | None = None) -> "Snapshot":
        """Return the snapshot of a `project_get` reply, and store it if a person has applied the policy."""
        snapshot = cls.of(checkout, project["policy"], git_paths)
        if project.get("applied"):
            snapshot.write()
        return snapshot

    def write(self) -> None:
        _write(self.root, _POLICY_FILE, self._saved)

    def current_git_paths(self) -> list[str] | None:
        """Return `git_paths`, or None if git's settings have changed since they were found."""
        return self.git_paths if self._saved.get("git_stamp") == _git_stamp(self.git_paths) else None


def states_rules(policy: Mapping[str, Any]) -> bool:
    """Return whether a policy has rules, or commands that a rule may run."""
    return bool(policy.get("rules") or policy.get("commands"))


def renew_snapshot(checkout: Checkout, project: Mapping[str, Any], caller: Mapping[str, Any]) -> None:
    """Store the replies of `project_get` and `whoami`. Every session start does this, so it avoids running git."""
    last = Snapshot.load(checkout.folder)
    git_paths = last.current_git_paths() if last else None
    remember_caller(Snapshot.save(checkout, project, git_paths), caller)


def _find_git_paths(checkout: Checkout) -> list[str]:
    paths = checkout.git("rev-parse", "--git-path", "hooks", "--git-path", "config").splitlines()
    return [os.path.normpath(os.path.join(checkout.folder, path)) for path in paths if path != os.devnull]


def _git_stamp(git_paths: list[str]) -> str:
    return " ".join(file_stamp(os.path.expanduser(path)) for path in (*git_paths, *_GLOBAL_GIT_SETTINGS))


def folder_of(root: str) -> str:
    return f"{home_folder()}/policies/{folder_key(root)}"


def current_credential() -> str:
    """Return the agent that the environment names, or a digest of its token. Without either, it is empty."""
    if token := os.environ.get("TEAMGRAPH_TOKEN", "").strip():
        return TOKEN_MARK + digest(token, 32)
    return os.environ.get("TEAMGRAPH_AGENT", "").strip()


def load_caller(root: str, credential: str) -> SavedCaller:
    return cast(SavedCaller, read_state(f"{folder_of(root)}/{_caller_file(credential)}"))


def remember_caller(snapshot: Snapshot, caller: Mapping[str, Any], agent: str = "") -> None:
    """Store a `whoami` reply, for an agent or else for the environment's credential."""
    if credential := agent or current_credential():
        default_role = snapshot.matrix.role_of(caller["name"]).name
        saved = SavedCaller(name=caller["name"], role=caller["role"], default_role=default_role)
        _write(snapshot.root, _caller_file(credential), saved)


def _caller_file(credential: str) -> str:
    return f"caller-{credential.replace('/', '_')}.json"


def _write(root: str, name: str, content: SavedPolicy | SavedCaller) -> None:
    folder = folder_of(root)
    # In the sandbox the folder is read-only, and is kept current from outside.
    if not os.path.isdir(folder) or os.access(folder, os.W_OK):
        write_state(f"{folder}/{name}", content)
