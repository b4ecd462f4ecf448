"""The sandbox for a repository's commands. Unlike an agent's, it has no role and no credentials of any kind."""

import contextlib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from teamgraph_cli.team import isolation
from teamgraph_cli.team.build_folders import cargo_home, ignored_folders, is_build_folder, package_caches
from teamgraph_cli.team.folders import team_folder
from teamgraph_cli.team.isolation import read_only_mounts, tmpfs_mounts, writable_mounts
from teamgraph_cli.team.layers import copy_mount, is_too_large_to_copy, overlay_mount
from teamgraph_cli.team.private_home import CLIENT_FOLDERS, moved_client_folders, without_links
from teamgraph_cli.team.writable import has_no_links, submodules
from teamgraph_core.local.home import home, private_folder
from teamgraph_core.local.state_files import digest
from teamgraph_core.redaction import redact
from teamgraph_core.workspace.checkout import Checkout, find_checkout
from teamgraph_hook.guard.protected import protected_paths
from teamgraph_hook.guard.snapshot import Snapshot
from teamgraph_runtime.decoding import decode

# Any dot file may hold a key, a shell's start-up file included. So the sandbox shows only these.
_TOOLCHAINS = (
    *(".pyenv", ".rye", ".pixi", ".conda", ".nvm", ".volta", ".fnm", ".nodenv", ".deno", ".rustup", ".goenv", ".gvm"),
    *(".rbenv", ".rvm", ".sdkman", ".jdks", ".dotnet", ".asdf", ".tool-versions", ".nix-profile", ".linuxbrew"),
    *(".local/bin", ".local/lib", ".local/pipx", ".local/share/pipx", ".local/share/pypoetry", ".local/share/fnm"),
    *(".local/share/mise", ".local/share/uv/python", ".local/share/uv/tools", ".local/share/virtualenvs"),
    *(".cache/ms-playwright", ".cache/Cypress", ".config/git/ignore"),
)
_SETTINGS = (
    *(".gitconfig", ".config/git/config", ".npmrc", ".yarnrc", ".yarnrc.yml", ".pip/pip.conf", ".config/pip/pip.conf"),
    *(".config/uv/uv.toml", ".config/go/env", ".config/mise/config.toml", ".m2/settings.xml", ".condarc"),
)
"""Shown without their secrets. They name the registries, and who commits."""
_SHARED_PARENTS = (".local", ".config", ".cache", "go")
"""They hold a `bin` folder beside much else."""
_CACHES = (".cache", ".npm", ".local/share/uv/python")
_CARGO_LOCKS = (".package-cache", ".package-cache-mutate")
_SECRET_NAME = re.compile(r"(?i)(^|_)(\w*TOKENS?|(API)?KEYS?|SECRETS?|PASS(WORD|WD)?|CREDENTIALS?|AUTH|HEADERS)(_|$)")
_CERTIFICATE_NAME = re.compile(r"CERT|CA_BUNDLE|CAINFO")
_NPM_LOGIN = re.compile(r"(?im)^.*(_auth|_password|npmAuth).*$")


def command_sandbox(
    program: str, checkout: Checkout, worktree: Path | None, store: Path, writable: Sequence[Path]
) -> list[str]:
    """Return the command that runs another in the sandbox. It keeps its private files in `store`."""
    options = [*isolation.ISOLATION_OPTIONS, *_machine_mounts(checkout, store), *read_only_mounts([checkout.root])]
    options += _worktree_mounts(find_checkout(worktree)) if worktree else _checkout_mounts(program, checkout, store)
    if git_folder := checkout.common_git_folder:
        options += [*read_only_mounts([Path(git_folder)]), *_redacted_mount(Path(git_folder, "config"), store)]
    options += tmpfs_mounts(folder for folder in (home().resolve(), *moved_client_folders()) if folder.is_dir())
    options += writable_mounts(path.resolve() for path in writable)
    return [program, *options, "--chdir", str(worktree or checkout.root), "--"]


def without_secrets(outside: Mapping[str, str]) -> dict[str, str]:
    """Return the variables less those that are named like a secret, and with any secret in a value redacted."""
    return {
        name: redact(value)
        for name, value in isolation.sandbox_environment(outside).items()
        # Git refuses to start if one of its numbered settings is missing.
        if name.startswith("GIT_CONFIG_") or not _SECRET_NAME.search(name)
    }


def _machine_mounts(checkout: Checkout, store: Path) -> list[str]:
    """Give the sandbox an empty home with the person's toolchains, and package caches that are the repository's own."""
    real_home, cargo = Path.home().resolve(), cargo_home()
    hidden = sorted({*isolation.socket_folders(), real_home, *([cargo] if cargo.is_dir() else [])} - {Path("/")})
    mounts = {folder: tmpfs_mounts([folder]) for folder in hidden}
    kept = private_folder(team_folder(find_checkout(checkout.main_tree)) / "caches")
    caches = [*(real_home / name for name in _CACHES), *package_caches()]
    locks = [cargo / name for name in _CARGO_LOCKS]
    for path in (each for each in (*caches, *locks) if not set(each.parents).isdisjoint(hidden)):
        if path in locks:
            _kept_as(kept, path).touch()
        else:
            private_folder(_kept_as(kept, path))
        mounts[path] = ["--bind", str(_kept_as(kept, path)), str(path)]
    for path in _shown(checkout, hidden):
        if path.is_relative_to(cache := real_home / ".cache"):
            without_links(_kept_as(kept, cache), path.relative_to(cache))
        # Mounting a link would show its target, even one that is hidden.
        is_plain_link = path.is_symlink() and path.parent == real_home and not path.name.startswith(".")
        mounts[path] = ["--symlink", str(path.readlink()), str(path)] if is_plain_link else read_only_mounts([path])
    for file in (*(real_home / name for name in _SETTINGS), cargo / "config.toml", cargo / "config"):
        mounts[file] = _redacted_mount(file, store)
    return [option for path in sorted(mounts) for option in mounts[path]]


def _shown(checkout: Checkout, hidden: list[Path]) -> list[Path]:
    """Return what commands need from the hidden folders: toolchains, certificates, and the projects beside this one."""
    real_home = Path.home().resolve()
    certificates = [Path(value) for name, value in os.environ.items() if _CERTIFICATE_NAME.search(name)]
    paths = {
        *real_home.glob("[!.]*"),
        *(real_home / name for name in _TOOLCHAINS),
        *isolation.installations(checkout, hidden),
        *(path for path in certificates if not set(path.parents).isdisjoint(hidden)),
    }
    private = [*_SHARED_PARENTS, *(f".{client}" for client in CLIENT_FOLDERS)]
    return [path for path in paths - {*hidden, *(real_home / name for name in private)} if path.exists()]


def _kept_as(kept: Path, path: Path) -> Path:
    return kept / f"{path.name.lstrip('.')}-{digest(str(path))}"


def _redacted_mount(file: Path, store: Path) -> list[str]:
    with contextlib.suppress(OSError):
        copy = store / digest(str(file))
        original = file.read_bytes()
        redacted = redact(_NPM_LOGIN.sub("", text := decode(original)))
        copy.write_bytes(original if redacted == text else redacted.encode())
        return ["--ro-bind", str(copy), str(file)]
    return []


def _worktree_mounts(worktree: Checkout) -> list[str]:
    """Make a worktree writable, but for what git and the agent clients would obey outside the sandbox."""
    root, snapshot = worktree.root, Snapshot.of(worktree, {"roles": {}, "agents": {}})
    for hooks in (Path(path) for path in snapshot.git_paths[:-1] if root in Path(path).parents):
        if has_no_links(hooks) and not hooks.exists():
            hooks.mkdir(parents=True)
    inside = [Path(path) for path in protected_paths(snapshot, worktree.folder) if root in Path(path).parents]
    tops = [root / path.relative_to(root).parts[0] for path in inside]
    protected = {top if top.name.startswith(".") else path for top, path in zip(tops, inside, strict=True)}
    for submodule in (root / path for path in submodules(worktree)):
        protected.add(submodule / ".git" if (submodule / ".git").exists() else submodule)
    mounted = sorted(path for path in protected if path.exists() and has_no_links(path))
    # A folder that is a mount point cannot be renamed, which would take the protection with it.
    parents = sorted({parent for path in mounted for parent in path.parents if root in parent.parents})
    return [*writable_mounts([root, *parents]), *read_only_mounts(mounted)]


def _checkout_mounts(program: str, checkout: Checkout, store: Path) -> list[str]:
    """Put a private layer over the person's checkout."""
    if overlay := overlay_mount(program, checkout.root, store):
        return overlay
    large = [folder for folder in ignored_folders(checkout) if is_too_large_to_copy(folder)]
    others = [folder for folder in (checkout.root / ".git", home().resolve()) if folder.is_dir()]
    copy = copy_mount(checkout.root, store, without=[*large, *others])
    return [*copy, *read_only_mounts(folder for folder in large if not is_build_folder(folder))]
