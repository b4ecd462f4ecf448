"""Remembers which project a repository was found to belong to, so that a hook need not ask git or the server."""

import os

from teamgraph_core.local.home import home_folder
from teamgraph_core.local.state_files import digest, read_state, write_cache
from teamgraph_core.workspace.checkout import Checkout


class Verification:
    """One repository's record, which its worktrees share."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._git_folder = checkout.common_git_folder
        self._file = f"{home_folder()}/repositories/{digest(self._git_folder or checkout.folder, 32)}.json"
        self._record = read_state(self._file)

    def is_current(self, project: str, url: str = "") -> bool:
        """Return whether the project was confirmed, by this deployment if one is named, and no setting changed."""
        is_confirmed = self._record.get("project") == project and url in ("", self._record.get("url"))
        # A repository that had no commit is looked at again once it has a branch, so that its root becomes known.
        is_complete = bool(self._record.get("commit")) or self._record.get("branches") == self._branches_stamp()
        return is_confirmed and is_complete and self._is_unchanged()

    def project(self) -> str:
        """Return the project that was last confirmed, unless another repository has since taken the folder."""
        is_same = self._is_unchanged() or self._checkout.has_commit(self._record.get("commit", ""))
        return str(self._record.get("project", "")) if is_same else ""

    def confirm(self, project: str, url: str, commit: str) -> None:
        stamps = {"stamp": self._stamp("config"), "branches": self._branches_stamp()}
        self._record = {"project": project, "url": url, "commit": commit, **stamps}
        write_cache(self._file, self._record)

    def _is_unchanged(self) -> bool:
        # Git's settings change with a new remote, and with a new repository in the folder.
        return self._record.get("stamp") == self._stamp("config")

    def _branches_stamp(self) -> str:
        return self._stamp("refs/heads") + self._stamp("reftable")

    def _stamp(self, name: str) -> str:
        if not self._git_folder:
            return ""
        try:
            status = os.stat(f"{self._git_folder}/{name}")
        except OSError:
            return ""
        return f"{status.st_ino}:{status.st_mtime_ns}"
