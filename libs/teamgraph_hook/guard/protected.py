"""What no agent may change, whatever its role: the things that would let it change its own limits."""

import os
from functools import cache

from teamgraph_core.local.home import home_folder
from teamgraph_core.permissions.paths import is_within, normalize
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_core.workspace.run_worktrees import marker_files
from teamgraph_hook.guard.access import AccessRequest, resolve_parent
from teamgraph_hook.guard.snapshot import Snapshot
from teamgraph_hook.guard.worktrees import relative_to

_CLIENT_FOLDERS = {
    ".claude": ("CLAUDE_CONFIG_DIR", ["settings.json", "settings.local.json"]),
    ".codex": ("CODEX_HOME", ["config.toml", "hooks.json", "rules"]),
    ".gemini": ("", ["settings.json", "trustedFolders.json", ".env"]),
    ".cursor": ("", ["hooks.json", "mcp.json", "cli.json", "cli-config.json"]),
}
_MANAGED_SETTINGS = ("/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/cursor")
_GIT_HOOKS = (".git/hooks", ".git/config", ".husky", ".pre-commit-config.yaml", "lefthook.yml")


class Protected:
    """The protected paths as seen from one working tree, arranged to check many files quickly."""

    def __init__(self, snapshot: Snapshot, root: str) -> None:
        self._root = root
        self._paths = protected_paths(snapshot, root)
        self._prefixes = tuple(normalize(f"{path}/") for path in self._paths)

    def refusal(self, request: AccessRequest, target: str) -> str:
        """Return why this target may not be changed, or an empty string if the change reaches nothing protected."""
        may_be_folder = request.action == "write" or (request.scope == "tree" and os.path.isdir(target))
        if not (may_be_folder or normalize(f"{target}/").startswith(self._prefixes)):
            return ""
        for path, description in self._paths.items():
            contains_it = request.scope == "tree" and is_within(path, target) and os.path.lexists(path)
            # Putting a link or unknown files in place of `.claude` would replace what is in it.
            is_its_folder = target == os.path.dirname(path) and os.path.basename(target).startswith(".")
            replaces_it = is_its_folder and request.action == "write" and target != self._root
            if is_within(target, path) or contains_it or replaces_it:
                name = path.removeprefix(f"{self._root}/")
                return f"{name} holds {description}, which no agent may change. Ask a person."
        return ""


def protected_paths(snapshot: Snapshot, root: str) -> dict[str, str]:
    """List absolute files and folders, each with a description. A link counts along with its target."""
    home = os.path.expanduser("~")
    settings = [f"{root}/.mcp.json", f"{home}/.claude.json", *_MANAGED_SETTINGS]
    for name, (variable, files) in _CLIENT_FOLDERS.items():
        folders = filter(None, [f"{root}/{name}", f"{home}/{name}", os.environ.get(variable)])
        settings += [f"{folder}/{file}" for folder in folders for file in files]
    git = [*(f"{root}/{name}" for name in _GIT_HOOKS), *snapshot.git_paths, f"{home}/.gitconfig", f"{home}/.config/git"]
    # A relative `core.hooksPath` names a folder in every working tree.
    inside = [path for path in snapshot.git_paths if is_within(path, snapshot.root)]
    git += [os.path.normpath(f"{root}/{relative_to(snapshot.root, path)}") for path in inside]
    if os.path.isfile(pointer := f"{root}/.git"):
        git.append(pointer)
    common_git_folder = find_checkout(root).common_git_folder
    markers = marker_files(common_git_folder) if common_git_folder else []
    listed = {
        f"{root}/teamgraph.toml": "the team's policy",
        home_folder(): "Teamgraph's own state",
        **dict.fromkeys(settings, "an agent client's settings"),
        **dict.fromkeys(git, "git's hooks or settings"),
        **dict.fromkeys(markers, "Teamgraph's record of a run's worktree"),
    }
    # If `core.hooksPath` is the top of the repository, that must not protect every file.
    listed.pop(root, None)
    real_folder = cache(os.path.realpath)  # Most of them share a folder with others.
    resolved = {}
    for path, description in listed.items():
        own = resolve_parent(path, real_folder)
        resolved[own] = resolved[os.path.realpath(own) if os.path.islink(own) else own] = description
    return resolved
