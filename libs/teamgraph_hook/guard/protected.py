"""What no agent may change, whatever its role: the things that would let it change its own limits."""

import os
from collections.abc import Callable
from functools import cache

from teamgraph_core.home import home_folder
from teamgraph_hook.guard.snapshot import Snapshot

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


def protected_paths(snapshot: Snapshot) -> dict[str, str]:
    """Absolute files and folders, each with what it is. A link counts along with what it leads to."""
    root, home = snapshot.root, os.path.expanduser("~")
    settings = [f"{root}/.mcp.json", f"{home}/.claude.json", *_MANAGED]
    for name, (variable, files) in _CLIENT_FOLDERS.items():
        folders = filter(None, [f"{root}/{name}", f"{home}/{name}", variable and os.environ.get(variable)])
        settings += [f"{folder}/{file}" for folder in folders for file in files]
    git = [*(f"{root}/{name}" for name in _HOOKS), *snapshot.git_paths, f"{home}/.gitconfig", f"{home}/.config/git"]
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
