"""What git ignores in a working tree, which any role may change unless it is a secret or a hand-off file."""

import os
from functools import cached_property

from teamgraph_core.indexing.skipping import is_dependency_or_cache, reason_by_path
from teamgraph_core.permissions.paths import is_within
from teamgraph_core.permissions.roles import PermissionMatrix, Role
from teamgraph_hook.guard.git_queries import query_git
from teamgraph_hook.guard.worktrees import relative_to

_SECRET_FOLDERS = {"secret", "secrets", "credentials"}


class Scratch:
    """Paths are relative to `root`. Git is asked once about all files that exist, and by name about new ones."""

    def __init__(self, root: str, matrix: PermissionMatrix, role: Role) -> None:
        self._root = root
        self._role = role
        self._handoffs = [each.handoff for each in matrix.roles.values() if each.handoff]
        self._by_name: dict[str, bool] = {}

    def has(self, path: str) -> bool:
        """Return whether one file or folder is scratch, whatever the folder may hold."""
        return not self._is_excluded(path) and self._is_ignored(path)

    def has_new_folder(self, path: str) -> bool:
        """Return whether a folder of this name, and so any new file in it, would be scratch."""
        return not self._is_excluded(f"{path}/") and self._matches_ignore_rule(f"{path}/")

    def has_all_in(self, folder: str) -> bool:
        """Return whether a folder holds nothing but scratch."""
        if not (self.has(folder) or self.has_new_folder(folder)):
            return False
        for parent, folders, files in os.walk(os.path.join(self._root, folder)):
            inside = relative_to(self._root, parent)
            if is_dependency_or_cache(f"{inside}/"):
                folders.clear()
            elif any(self._is_excluded(f"{inside}/{name}") for name in files):
                return False
        return True

    def _is_excluded(self, path: str) -> bool:
        is_handed_off = any(is_within(path, folder) for folder in self._handoffs)
        return not path or is_within(path, ".git") or is_handed_off or self._is_secret(path)

    def _is_secret(self, path: str) -> bool:
        if not self._role.may("read", path):
            return True
        # Installed packages are full of certificates and sample keys.
        if is_dependency_or_cache(f"{path}/"):
            return False
        folders = {name.lstrip(".") for name in path.lower().split("/")}
        return reason_by_path(path, ()) == "secret" or bool(folders & _SECRET_FOLDERS)

    def _is_ignored(self, path: str) -> bool:
        names = path.split("/")
        folders = ["/".join(names[:end]) + "/" for end in range(1, len(names))]
        if os.path.lexists(os.path.join(self._root, path)):
            return not self._ignored.isdisjoint([*folders, path, f"{path}/"])
        # Folders first, so that one answer serves all the files of a copied tree.
        return any(map(self._matches_ignore_rule, [*folders, path]))

    def _matches_ignore_rule(self, path: str) -> bool:
        # Git says no for a tracked file, and for a folder that holds one.
        if path not in self._by_name:
            self._by_name[path] = query_git(self._root, "check-ignore", "--quiet", f"./{path}") is not None
        return self._by_name[path]

    @cached_property
    def _ignored(self) -> set[str]:
        """List the ignored files. A folder that holds only ignored files is one entry, which ends in a slash."""
        listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        return set(query_git(self._root, *listing) or [])
