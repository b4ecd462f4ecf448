"""The working tree that a command runs in, and the project it belongs to.

The hook program calls this on every prompt, so the usual case reads a few files and starts no git process.
"""

import hashlib
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from teamgraph_core.errors import Invalid
from teamgraph_core.text import decode

POLICY_FILE = "teamgraph.toml"


class Checkout(NamedTuple):
    root: Path
    git_folder: Path | None
    """None for a folder that is no git repository."""

    @property
    def id(self) -> str:
        """Tells this working tree from every other, without revealing where it is."""
        return _digest(f"{os.uname().nodename}:{self.root}")

    @property
    def branch(self) -> str:
        """Empty on a detached HEAD."""
        if self.git_folder is None:
            return ""
        head = (self.git_folder / "HEAD").read_text(errors="replace").strip()
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else ""

    @property
    def policy_file(self) -> Path:
        return self.root / POLICY_FILE

    def policy(self) -> dict[str, Any]:
        """The content of `teamgraph.toml`, which is not always what was applied. Raises Invalid."""
        return _read_policy(self.policy_file)

    def project_id(self) -> str:
        """From `teamgraph.toml`; before `init`, from the origin, the root commit or, last, the place on disk."""
        main = self._main_tree()
        for root in dict.fromkeys((self.root, main)):
            if stated := _stated_id(root / POLICY_FILE):
                return stated
        roots = "" if (origin := self.origin()) else self.git("rev-list", "--max-parents=0", "HEAD")
        return _digest(canonical_origin(origin) if origin else roots[-40:] or f"{os.uname().nodename}:{main}")

    def project_name(self) -> str:
        return canonical_origin(self.origin()).rpartition("/")[2] or self._main_tree().name

    def origin(self) -> str:
        """The origin's URL without credentials. Empty when there is none, or when it is a local path."""
        url = self.git("config", "--get", "remote.origin.url")
        if url.startswith("file:") or not re.match(r"[^/]+:", url):
            return ""
        return re.sub(r"^(ssh://[^:/@]+):[^/]*@", r"\1@", re.sub(r"^(https?://).*@", r"\1", url.partition("?")[0]))

    def git(self, *arguments: str) -> str:
        """What git prints, or nothing when it fails."""
        import subprocess

        if self.git_folder is None:
            return ""
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, stdin=subprocess.DEVNULL)
        return done.stdout.decode(errors="replace").strip() if done.returncode == 0 else ""

    def _main_tree(self) -> Path:
        # A linked worktree shares the project of its main tree, where teamgraph.toml may not be committed yet.
        if self.git_folder and (pointer := self.git_folder / "commondir").is_file():
            return (self.git_folder / pointer.read_text().strip()).resolve().parent
        return self.root


def find_checkout(start: Path | None = None) -> Checkout:
    """The enclosing git working tree, else the enclosing folder with a `teamgraph.toml`, else the folder itself."""
    folder = (start or Path.cwd()).resolve()
    lineage = (folder, *folder.parents)
    for root in lineage:
        marker = root / ".git"
        if (marker / "HEAD").is_file():
            return Checkout(root, marker)
        if marker.is_file():
            linked = (root / marker.read_text(errors="replace").removeprefix("gitdir:").strip()).resolve()
            return Checkout(root, linked if (linked / "HEAD").is_file() else None)
    return Checkout(next((root for root in lineage if (root / POLICY_FILE).is_file()), folder), None)


def canonical_origin(url: str) -> str:
    """`host/owner/name`, the same for the SSH and HTTPS addresses of one repository."""
    bare = re.sub(r"^[^/]*@", "", re.sub(r"^\w+://", "", url))
    if "://" in url:
        bare = re.sub(r":\d+/", "/", bare, count=1)
    return bare.replace(":", "/", 1).replace("//", "/").rstrip("/").removesuffix(".git").lower()


def _read_policy(file: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(decode(file.read_bytes()))
    except FileNotFoundError:
        return {}
    except (tomllib.TOMLDecodeError, OSError) as error:
        raise Invalid(f"{file} cannot be read as TOML: {error}") from error


def _stated_id(file: Path) -> str:
    try:
        section = _read_policy(file).get("project")
    except Invalid:
        # A half-finished edit further down must not cut every agent off from its project.
        if stated := re.search(r"(?m)^id *= *[\"']([\w.-]+)[\"']", decode(file.read_bytes())):
            return stated[1]
        raise
    return str(section.get("id", "")) if isinstance(section, dict) else ""


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
