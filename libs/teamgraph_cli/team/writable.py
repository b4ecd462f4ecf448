"""Which parts of a checkout the sandbox leaves writable for a role."""

import posixpath
import sys
from pathlib import Path

from teamgraph_core.paths import expand_braces
from teamgraph_core.permissions.paths import is_within
from teamgraph_core.permissions.roles import CHANGES, Role
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_hook.guard.protected import protected_paths
from teamgraph_hook.guard.snapshot import Snapshot
from teamgraph_hook.guard.worktrees import Worktrees

_MAX_FILE_MOUNTS = 500
"""Any further files are changed with `teamgraph team put`."""


def writable_paths(checkout: Checkout, snapshot: Snapshot, role: Role) -> list[Path]:
    """Return the folders in which the role may do anything, and the files elsewhere that it may modify.

    Nothing is ever made read-only inside a writable folder, because such a mount falls away when its file is replaced
    from outside. When one of these falls away, its file merely turns read-only.
    """
    root = checkout.root
    protected = [
        *protected_paths(snapshot, checkout.folder),
        str(root / ".git"),
        *(str(root / path) for path in submodules(checkout)),
    ]
    # Another working tree has its own policy file and client settings.
    protected += Worktrees(checkout.folder).below(checkout.folder)
    # What is installed beside Teamgraph runs outside the sandbox.
    protected += [str(prefix)] if root in (prefix := Path(sys.prefix).resolve()).parents else []

    def is_mountable(path: str) -> bool:
        absolute = str(root / path)
        overlaps = any(is_within(absolute, other) or is_within(other, absolute) for other in protected)
        return has_no_links(root / path) and not overlaps

    def is_writable_folder(folder: str) -> bool:
        return all(role.may_throughout(verb, folder) for verb in CHANGES) and is_mountable(folder)

    named = [folder for folder in _named_folders(role) if is_writable_folder(folder)]
    for folder in named:
        if not (root / folder).exists():
            (root / folder).mkdir(parents=True)
    files = _files(checkout)
    parents = {parent.as_posix() for file in files for parent in Path(file).parents[:-1]}
    folders: list[str] = []
    for folder in sorted({*named, *parents, *(entry.name for entry in root.iterdir())}):
        if not _is_below(folder, folders) and (root / folder).is_dir() and is_writable_folder(folder):
            folders.append(folder)
    modifiable = [file for file in files if not _is_below(file, folders) and role.may("modify", file)]
    mounted = [file for file in modifiable if is_mountable(file) and (root / file).is_file()][:_MAX_FILE_MOUNTS]
    return [root / path for path in (*folders, *mounted)]


def has_no_links(path: Path) -> bool:
    """Return whether no link lies on the way to a path. An agent could have made one to have its target mounted."""
    return path.resolve() == path


def submodules(checkout: Checkout) -> list[str]:
    """List the submodules. Git obeys the settings that it finds in one, so they are as sensitive as `.git`."""
    entries = checkout.git("ls-files", "-z", "--stage").split("\0")
    return [entry.partition("\t")[2] for entry in entries if entry.startswith("160000")]


def _named_folders(role: Role) -> list[str]:
    """Return the folders that the role's grants name, such as `docs`, which need not exist yet."""
    globs = [each for glob in role.globs["create"] for each in expand_braces(glob)]
    literal = [posixpath.normpath(glob.removesuffix("/**").lstrip("/")) for glob in globs]
    likely = [path for path in literal if not set(path) & set("*?[!") and path.islower() and not Path(path).suffix]
    return [*role.own_folders, *(path for path in likely if not Path(path).name.startswith("."))]


def _files(checkout: Checkout) -> list[str]:
    listed = checkout.git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    return sorted({path.rstrip("/") for path in listed if path})


def _is_below(path: str, folders: list[str]) -> bool:
    return any(is_within(path, folder) for folder in folders)
