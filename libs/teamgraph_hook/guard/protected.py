"""What no agent may change, whatever its role: the things that would let it change its own limits."""

import os
from collections.abc import Callable
from functools import cache

from teamgraph_core.local.home import home_folder
from teamgraph_hook.guard.matrix import is_within, spelling
from teamgraph_hook.guard.snapshot import Snapshot
from teamgraph_hook.guard.touches import Touch
from teamgraph_hook.guard.worktrees import relative_to

SANDBOX_SOCKET = "/run/teamgraph/attendant"
"""Exists only inside the sandbox."""

_CLIENT_FOLDERS = {
    ".claude": ("CLAUDE_CONFIG_DIR", ["settings.json", "settings.local.json"]),
    ".codex": ("CODEX_HOME", ["config.toml", "hooks.json", "rules"]),
    ".gemini": ("", ["settings.json", "trustedFolders.json", ".env"]),
    ".cursor": ("", ["hooks.json", "mcp.json", "cli.json", "cli-config.json"]),
}
_MANAGED = ("/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/cursor")
_HOOKS = (".git/hooks", ".git/config", ".husky", ".pre-commit-config.yaml", "lefthook.yml")


class Protected:
    """The protected paths as seen from one working tree, arranged to judge many files quickly."""

    def __init__(self, snapshot: Snapshot, root: str) -> None:
        self._root = root
        self._paths = protected_paths(snapshot, root)
        self._prefixes = tuple(spelling(f"{path}/") for path in self._paths)

    def refusal(self, touch: Touch, place: str) -> str:
        """Say why a change to this place is not allowed. Empty if it reaches nothing protected."""
        may_be_folder = touch.deed == "write" or (touch.reach == "tree" and os.path.isdir(place))
        if not (may_be_folder or spelling(f"{place}/").startswith(self._prefixes)):
            return ""
        for path, what in self._paths.items():
            reaches_it = touch.reach == "tree" and is_within(path, place) and os.path.lexists(path)
            # Putting a link or unknown files in the place of `.claude` would replace what is in it.
            is_its_folder = place == os.path.dirname(path) and os.path.basename(place).startswith(".")
            replaces_it = is_its_folder and touch.deed == "write" and place != self._root
            if is_within(place, path) or reaches_it or replaces_it:
                return f"{path.removeprefix(f'{self._root}/')} holds {what}, which no agent may change. Ask a person."
        return ""


def protected_paths(snapshot: Snapshot, root: str) -> dict[str, str]:
    """List absolute files and folders, each with what it is. A link counts along with what it leads to."""
    home = os.path.expanduser("~")
    settings = [f"{root}/.mcp.json", f"{home}/.claude.json", *_MANAGED]
    for name, (variable, files) in _CLIENT_FOLDERS.items():
        folders = filter(None, [f"{root}/{name}", f"{home}/{name}", variable and os.environ.get(variable)])
        settings += [f"{folder}/{file}" for folder in folders for file in files]
    git = [*(f"{root}/{name}" for name in _HOOKS), *snapshot.git_paths, f"{home}/.gitconfig", f"{home}/.config/git"]
    # A relative `core.hooksPath` names a folder in every working tree.
    inside = [path for path in snapshot.git_paths if is_within(path, snapshot.root)]
    git += [os.path.normpath(f"{root}/{relative_to(snapshot.root, path)}") for path in inside]
    if os.path.isfile(pointer := f"{root}/.git"):
        git.append(pointer)
    stated = {
        f"{root}/teamgraph.toml": "the team's policy",
        home_folder(): "Teamgraph's own state",
        **dict.fromkeys(settings, "an agent client's settings"),
        **dict.fromkeys(git, "git's hooks or settings"),
    }
    # Hooks that lie at the top of the repository must not take all of it away.
    stated.pop(root, None)
    real_folder = cache(os.path.realpath)  # Most of them share a folder with others.
    forms = {}
    for path, what in stated.items():
        own = link_itself(path, real_folder)
        forms[own] = forms[os.path.realpath(own) if os.path.islink(own) else own] = what
    return forms


def link_itself(path: str, resolve: Callable[[str], str] = os.path.realpath) -> str:
    """The path with every link resolved but its last name."""
    folder, name = os.path.split(path)
    return resolve(path) if name in ("", ".", "..") else os.path.join(resolve(folder), name)
