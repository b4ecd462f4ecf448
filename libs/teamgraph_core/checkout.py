"""The working tree that a command runs in, and the project it belongs to.

The hook program calls this on every prompt, so the usual case reads a few files and starts no git process.
"""

import os
import re

from teamgraph_core.errors import Invalid
from teamgraph_core.home import AnyPath
from teamgraph_core.lean import TYPE_CHECKING, Any, NamedTuple, sha256_hex
from teamgraph_core.text import read_text

if TYPE_CHECKING:
    from pathlib import Path

POLICY_FILE = "teamgraph.toml"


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
        return _digest(f"{os.uname().nodename}:{self.folder}")

    @property
    def branch(self) -> str:
        """Empty on a detached HEAD."""
        if self.git_folder is None:
            return ""
        head = read_text(f"{self.git_folder}/HEAD").strip()
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else ""

    @property
    def policy_file(self) -> "Path":
        return self.root / POLICY_FILE

    def policy(self) -> dict[str, Any]:
        """The content of `teamgraph.toml`, which is not always what was applied. Raises Invalid."""
        return _read_policy(os.path.join(self.folder, POLICY_FILE))

    def project_id(self) -> str:
        """From `teamgraph.toml`; before `init`, from the origin, the root commit or, last, the place on disk."""
        main = self._main_tree()
        for folder in dict.fromkeys((self.folder, main)):
            if stated := _stated_id(os.path.join(folder, POLICY_FILE)):
                return stated
        roots = "" if (origin := self.origin()) else self.git("rev-list", "--max-parents=0", "HEAD")
        return _digest(canonical_origin(origin) if origin else roots[-40:] or f"{os.uname().nodename}:{main}")

    def project_name(self) -> str:
        return canonical_origin(self.origin()).rpartition("/")[2] or os.path.basename(self._main_tree())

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
        done = subprocess.run(["git", *arguments], cwd=self.folder, capture_output=True, stdin=subprocess.DEVNULL)
        return done.stdout.decode(errors="replace").strip() if done.returncode == 0 else ""

    def _main_tree(self) -> str:
        # A linked worktree shares the project of its main tree, where teamgraph.toml may not be committed yet.
        if self.git_folder and os.path.isfile(pointer := f"{self.git_folder}/commondir"):
            return os.path.dirname(_pointed_at(pointer, self.git_folder))
        return self.folder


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


def _id_as_init_writes_it(text: str) -> str:
    """Spares a hook the TOML parser, which takes 8 ms to import. Empty for a file that begins in any other way."""
    lines = (line for line in text.split("\n") if line and line != "version = 1" and not line.startswith("#"))
    match next(lines, ""), next(lines, "").split('"'):
        case "[project]", ["id = ", stated, ""] if "\\" not in stated:
            return stated
    return ""


def _digest(text: str) -> str:
    return sha256_hex(os.fsencode(text))[:16]
