"""The home folder that a sandboxed agent sees: the person's files read-only, and client state of its own.

The clients' folders cannot be shared, because a hook that an agent added there would later run outside the sandbox.
"""

import contextlib
import os
import shutil
from pathlib import Path
from typing import NamedTuple

from teamgraph_core.local.home import home, private_folder


class ClientFolder(NamedTuple):
    variable: str
    """Moves the folder elsewhere."""
    settings: tuple[str, ...]
    """Copied, since clients rewrite them."""
    logins: tuple[str, ...]
    """Shared, since a renewed login can end its predecessor."""
    libraries: tuple[str, ...]
    """Shown read-only."""


CLIENT_FOLDERS = {
    "claude": ClientFolder(
        "CLAUDE_CONFIG_DIR",
        ("settings.json",),
        (".credentials.json",),
        ("CLAUDE.md", "agents", "commands", "local", "plugins", "rules", "skills"),
    ),
    "codex": ClientFolder(
        "CODEX_HOME", ("config.toml", "hooks.json"), ("auth.json",), ("AGENTS.md", "packages", "rules", "skills")
    ),
    "gemini": ClientFolder(
        "",
        ("settings.json", "trustedFolders.json", "google_accounts.json", ".env"),
        ("oauth_creds.json",),
        ("GEMINI.md", "commands", "extensions"),
    ),
    "cursor": ClientFolder("", ("cli-config.json", "hooks.json", "mcp.json"), (), ("rules",)),
}
_CACHES = (".cache", ".npm")
_KEYS = (".ssh", ".gnupg", ".teamgraph")


def home_mounts(private: Path, client: str | None) -> list[str]:
    """Fill the agent's home, and return the bubblewrap options that put it in place. The agent must not be running."""
    real = Path.home().resolve()
    options = ["--bind", str(private_folder(private)), str(real)]
    own = {*_CACHES, *_KEYS, *(f".{name}" for name in CLIENT_FOLDERS)}
    for entry in sorted(real.iterdir()):
        if entry.name in own or entry.name.startswith(".claude.json") or entry == home():
            continue
        path = without_links(private, entry.name)
        if entry.is_symlink():
            _remove(path)
            with contextlib.suppress(FileNotFoundError):
                path.symlink_to(entry.readlink())
        elif entry.is_dir() or entry.is_file():
            if path.is_dir() != entry.is_dir():
                _remove(path)
            # It may be gone again before the sandbox starts, as an editor's temporary file is.
            options += ["--ro-bind-try", str(entry), str(entry)]
    return options + (_client_mounts(private, real, client) if client else [])


def moved_client_folders() -> list[Path]:
    """Return the clients' folders that a variable has put somewhere else."""
    moved = (os.environ.get(folder.variable) for folder in CLIENT_FOLDERS.values())
    return [Path(path).resolve() for path in moved if path]


def without_links(private: Path, relative: str | Path) -> Path:
    """Return a path in a folder that an agent writes, after removing any link that it left on the way."""
    path = private
    for name in Path(relative).parts:
        path /= name
        if path.is_symlink():
            path.unlink()
    return path


def _client_mounts(private: Path, real: Path, client: str) -> list[str]:
    folder, name = CLIENT_FOLDERS[client], f".{client}"
    moved = os.environ.get(folder.variable)
    source = Path(moved or real / name)
    copies = {f"{name}/{file}": source / file for file in folder.settings}
    if client == "claude":
        copies[".claude.json"] = Path(moved or real, ".claude.json")
    for relative, original in copies.items():
        _copy_if_newer(original, without_links(private, relative))
    options = []
    for how, files in (("--bind-try", folder.logins), ("--ro-bind-try", folder.libraries)):
        for file in files:
            if (source / file).exists():
                without_links(private, f"{name}/{file}")
                options += [how, str(source / file), str(real / name / file)]
    return options


def _copy_if_newer(original: Path, copy: Path) -> None:
    # What a person answered in the agent's window, such as trusting the folder, stays until the original changes.
    if original.is_file() and not (copy.is_file() and copy.stat().st_mtime >= original.stat().st_mtime):
        private_folder(copy.parent)
        _remove(copy)
        shutil.copy2(original, copy)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
