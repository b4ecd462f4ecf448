"""The working tree that a command runs in, and the project it belongs to.

The hook program calls this on every prompt, so the usual case reads a few files and starts no git process.
"""

import hashlib
import os
import re
from typing import TYPE_CHECKING, Any, NamedTuple

from teamgraph_core.errors import Invalid
from teamgraph_core.local.home import AnyPath
from teamgraph_core.local.machine import machine_name
from teamgraph_core.text import read_text

if TYPE_CHECKING:
    from pathlib import Path

POLICY_FILE = "teamgraph.toml"
_HEAD_OF_A_REFTABLE = "ref: refs/heads/.invalid"
_BRANCHES_SEARCHED = 50


class Checkout(NamedTuple):
    folder: str
    """The top of the working tree, with links resolved."""
    git_folder: str | None
    """None for a folder that is no git repository."""

    @property
    def root(self) -> "Path":
        """`folder`, for those who can afford pathlib."""
        from pathlib import Path

        return Path(self.folder)

    @property
    def id(self) -> str:
        """Tells this working tree from every other, without revealing where it is."""
        return _digest(f"{machine_name()}:{self.folder}")

    @property
    def branch(self) -> str:
        """Empty on a detached HEAD."""
        if self.git_folder is None:
            return ""
        head = read_text(f"{self.git_folder}/HEAD").strip()
        if head == _HEAD_OF_A_REFTABLE:
            return self.git("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else ""

    @property
    def common_git_folder(self) -> str | None:
        """The git folder that all worktrees of the repository share."""
        if self.git_folder and os.path.isfile(pointer := f"{self.git_folder}/commondir"):
            return _pointed_at(pointer, self.git_folder)
        return self.git_folder

    @property
    def policy_file(self) -> "Path":
        return self.root / POLICY_FILE

    def policy(self) -> dict[str, Any]:
        """The content of `teamgraph.toml`, which is not always what was applied. Raises Invalid."""
        return _read_policy(os.path.join(self.folder, POLICY_FILE))

    def project_id(self) -> str:
        """Return the id that the repository claims, unless that is a copy of an unrelated project's."""
        from teamgraph_core.client.credentials import trusted_project_id  # It builds on this module.

        return trusted_project_id(self)

    def claimed_id(self) -> str:
        """Return the id in `teamgraph.toml`. A branch without that file belongs to the project of the others."""
        return self.stated_id() or self._remembered_id() or self._id_on_other_branches() or self.own_id()

    def stated_id(self) -> str:
        """Return the id in this tree's `teamgraph.toml`, or the main tree's. Empty if there is none."""
        for folder in dict.fromkeys((self.folder, self._main_tree())):
            if stated := _stated_id(os.path.join(folder, POLICY_FILE)):
                return stated
        return ""

    def own_id(self) -> str:
        """Derive an id from the origin, the root commit or, last, the place on disk."""
        if origin := self.origin():
            return _digest(canonical_origin(origin))
        roots = self.git("rev-list", "--max-parents=0", "HEAD")
        return _digest(roots[-40:] or f"{machine_name()}:{self._main_tree()}")

    def derived_ids(self, roots: tuple[str, ...]) -> set[str]:
        """List the ids that `own_id` gives now, or gave before the repository had an origin."""
        return {self.own_id(), *(_digest(root[-40:]) for root in roots)}

    def has_commit(self, commit: str) -> bool:
        return bool(commit and self.git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{commit}^{{commit}}"))

    def project_name(self) -> str:
        return canonical_origin(self.origin()).rpartition("/")[2] or os.path.basename(self._main_tree())

    def origin(self) -> str:
        """The origin's URL without credentials. Empty when there is none, or when it is a local path."""
        url = self.git("config", "--get", "remote.origin.url")
        if url.startswith("file:") or not re.match(r"[^/]+:", url):
            return ""
        return re.sub(r"^(ssh://[^:/@]+):[^/]*@", r"\1@", re.sub(r"^(https?://).*@", r"\1", url.partition("?")[0]))

    def git(self, *arguments: str, given: str = "") -> str:
        """Return what git prints, or nothing when it fails. `given` is its input."""
        if self.git_folder is None:
            return ""
        import subprocess

        from teamgraph_core.workspace.git import without_repository_variables

        environment = without_repository_variables()
        done = subprocess.run(
            ["git", *arguments], cwd=self.folder, env=environment, capture_output=True, input=given.encode()
        )
        return done.stdout.decode(errors="replace").strip() if done.returncode == 0 else ""

    def _remembered_id(self) -> str:
        from teamgraph_core.workspace.trust import Trust  # It builds on this module.

        return Trust(self).project()

    def _id_on_other_branches(self) -> str:
        """Read the id from the latest branch that has a `teamgraph.toml`."""
        latest = ("--sort=-committerdate", f"--count={_BRANCHES_SEARCHED}", "refs/heads", "refs/remotes/origin")
        files = self.git("for-each-ref", f"--format=%(objectname):{POLICY_FILE}", *latest)
        for found in self.git("cat-file", "--batch-check", given=f"{files}\n").splitlines():
            if " blob " in found:
                return _id_in_committed(self.git("cat-file", "blob", found.split()[0]))
        return ""

    def _main_tree(self) -> str:
        # A linked worktree shares the project of its main tree, where teamgraph.toml may not be committed yet.
        common = self.common_git_folder
        return os.path.dirname(common) if common and common != self.git_folder else self.folder


def find_checkout(start: AnyPath = ".") -> Checkout:
    """The enclosing git working tree, else the enclosing folder with a `teamgraph.toml`, else the folder itself."""
    folders = _lineage(start)
    for folder in folders:
        marker = os.path.join(folder, ".git")
        if os.path.isfile(f"{marker}/HEAD"):
            return Checkout(folder, marker)
        if os.path.isfile(marker):
            linked = _pointed_at(marker, folder)
            return Checkout(folder, linked if os.path.isfile(f"{linked}/HEAD") else None)
    return Checkout(next((each for each in folders if os.path.isfile(f"{each}/{POLICY_FILE}")), folders[0]), None)


def _lineage(start: AnyPath) -> list[str]:
    """A folder, with links resolved, and all of its parents."""
    folders = [os.path.realpath(start)]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def canonical_origin(url: str) -> str:
    """`host/owner/name`, the same for the SSH and HTTPS addresses of one repository."""
    bare = re.sub(r"^[^/]*@", "", re.sub(r"^\w+://", "", url))
    if "://" in url:
        bare = re.sub(r":\d+/", "/", bare, count=1)
    return bare.replace(":", "/", 1).replace("//", "/").rstrip("/").removesuffix(".git").lower()


def _pointed_at(file: str, folder: str) -> str:
    """Where one of git's files that hold a path leads."""
    with open(file, "rb") as opened:
        path = os.fsdecode(opened.read()).removeprefix("gitdir:").strip()
    return os.path.realpath(os.path.join(folder, path))


def _read_policy(file: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(read_text(file))
    except FileNotFoundError:
        return {}
    except (tomllib.TOMLDecodeError, OSError) as error:
        raise Invalid(f"{file} cannot be read as TOML: {error}") from error


def _stated_id(file: str) -> str:
    try:
        text = read_text(file)
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise Invalid(f"{file} cannot be read: {error}") from error
    if stated := _id_as_init_writes_it(text):
        return stated
    try:
        section = _read_policy(file).get("project")
    except Invalid:
        # A half-finished edit further down must not cut every agent off from its project.
        if found := re.search(r"(?m)^id *= *[\"']([\w.-]+)[\"']", text):
            return found[1]
        raise
    return str(section.get("id", "")) if isinstance(section, dict) else ""


def _id_in_committed(text: str) -> str:
    import tomllib

    try:
        return str(tomllib.loads(text.removeprefix("\ufeff"))["project"]["id"])
    except (tomllib.TOMLDecodeError, KeyError, TypeError):
        return ""


def _id_as_init_writes_it(text: str) -> str:
    """Spares a hook the TOML parser, which takes 8 ms to import. Empty for a file that begins in any other way."""
    lines = (line for line in text.split("\n") if line and line != "version = 1" and not line.startswith("#"))
    match next(lines, ""), next(lines, "").split('"'):
        case "[project]", ["id = ", stated, ""] if "\\" not in stated:
            return stated
    return ""


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
