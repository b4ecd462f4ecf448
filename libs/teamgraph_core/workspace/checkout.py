"""The working tree that a command runs in.

The hook program uses this on every prompt, so the usual case reads a few files and starts no git process.
"""

import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from teamgraph_core.errors import Invalid
from teamgraph_core.local.home import AnyPath, machine_folder
from teamgraph_core.local.state_files import digest, read_state, write_cache
from teamgraph_core.workspace.git import git_process

if TYPE_CHECKING:
    from pathlib import Path

POLICY_FILE = "teamgraph.toml"
_REFTABLE_HEAD = "ref: refs/heads/.invalid"

Decoder = Callable[[bytes], str]


def decode_utf8(data: bytes) -> str:
    # A comment in Windows-1252 must not make the policy unreadable.
    return data.decode("utf-8-sig", errors="replace")


class Checkout(NamedTuple):
    folder: str
    """The top of the working tree, with links resolved."""
    git_folder: str | None
    """None for a folder that is no git repository."""

    @property
    def root(self) -> "Path":
        from pathlib import Path  # Late, because it would add 3 ms to every hook.

        return Path(self.folder)

    @property
    def id(self) -> str:
        """Return an id that tells this working tree from every other, without revealing where it is."""
        return digest(f"{machine_name()}:{self.folder}")

    @property
    def branch(self) -> str:
        """Return the current branch, or an empty string on a detached HEAD."""
        if self.git_folder is None:
            return ""
        with open(f"{self.git_folder}/HEAD", encoding="utf-8", errors="replace") as file:
            head = file.read().strip()
        if head == _REFTABLE_HEAD:
            return self.git("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else ""

    @property
    def common_git_folder(self) -> str | None:
        """Return the git folder that all worktrees of the repository share."""
        if self.git_folder is None:
            return None
        return follow_pointer(self.git_folder, "commondir") or self.git_folder

    @property
    def main_tree(self) -> str:
        """Return the top of the main working tree, which differs from `folder` in a linked worktree."""
        common = self.common_git_folder
        return os.path.dirname(common) if common and common != self.git_folder else self.folder

    @property
    def policy_file(self) -> "Path":
        return self.root / POLICY_FILE

    def policy(self, decode: Decoder = decode_utf8) -> dict[str, Any]:
        """Return the content of `teamgraph.toml`, which is not always what was applied. Raises Invalid."""
        return parse_toml(read_policy_text(self.folder, decode), f"{self.folder}/{POLICY_FILE}")

    def has_commit(self, commit: str) -> bool:
        return bool(commit and self.git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{commit}^{{commit}}"))

    def project_name(self) -> str:
        return canonical_origin(self.origin()).rpartition("/")[2] or os.path.basename(self.main_tree)

    def origin(self) -> str:
        """Return the origin's URL without credentials. It is empty when there is none, or when it is a local path."""
        url = self.git("config", "--get", "remote.origin.url")
        if url.startswith("file:") or not re.match(r"[^/]+:", url):
            return ""
        return re.sub(r"^(ssh://[^:/@]+):[^/]*@", r"\1@", re.sub(r"^(https?://).*@", r"\1", url.partition("?")[0]))

    def git(self, *arguments: str, stdin: str = "") -> str:
        """Return what git prints, or nothing if it reports an error. Raises GitFailed if git cannot be started."""
        if self.git_folder is None:
            return ""
        with git_process(self.folder, *arguments) as process:
            output, _ = process.communicate(stdin.encode())
        return output.decode(errors="replace").strip() if process.returncode == 0 else ""


def find_checkout(start: AnyPath = ".") -> Checkout:
    """Return the enclosing git working tree, else the enclosing folder with a `teamgraph.toml`, else the folder."""
    folders = ancestors(start)
    for folder in folders:
        marker = os.path.join(folder, ".git")
        if os.path.isfile(f"{marker}/HEAD"):
            return Checkout(folder, marker)
        if os.path.isfile(marker):
            linked = follow_pointer(folder, ".git")
            return Checkout(folder, linked if linked and os.path.isfile(f"{linked}/HEAD") else None)
    return Checkout(next((each for each in folders if os.path.isfile(f"{each}/{POLICY_FILE}")), folders[0]), None)


def ancestors(start: AnyPath) -> list[str]:
    """Return a folder, with links resolved, followed by all of its parents."""
    folders = [os.path.realpath(start)]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def follow_pointer(folder: str, name: str) -> str | None:
    """Return the path that one of git's pointer files holds, if the file and that path exist."""
    if not os.path.isfile(pointer := f"{folder}/{name}"):
        return None
    with open(pointer, "rb") as file:
        path = os.fsdecode(file.read()).removeprefix("gitdir:").strip()
    target = os.path.realpath(os.path.join(folder, path))
    return target if os.path.exists(target) else None


def canonical_origin(url: str) -> str:
    """Return `host/owner/name`, which is the same for the SSH and HTTPS addresses of one repository."""
    bare = re.sub(r"^[^/]*@", "", re.sub(r"^\w+://", "", url))
    if "://" in url:
        bare = re.sub(r":\d+/", "/", bare, count=1)
    return bare.replace(":", "/", 1).replace("//", "/").rstrip("/").removesuffix(".git").lower()


def read_policy_text(folder: str, decode: Decoder) -> str:
    """Return the text of a folder's `teamgraph.toml`, or nothing if it has none. Raises Invalid."""
    path = f"{folder}/{POLICY_FILE}"
    try:
        with open(path, "rb") as file:
            text = decode(file.read())
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise Invalid(f"{path} cannot be read: {error}") from error
    if "\0" in text:  # UTF-16 is full of these, and the TOML parser's error would not name the cause.
        raise Invalid(f"{path} is not UTF-8. Save it as UTF-8, or run `teamgraph apply`")
    return text


def parse_toml(text: str, source: str) -> dict[str, Any]:
    """Parse TOML. Raises Invalid, naming the source."""
    import tomllib  # Late, because it takes 8 ms, and a hook finds the project id in a cache.

    try:
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except tomllib.TOMLDecodeError as error:
        raise Invalid(f"{source} cannot be read as TOML: {error}") from error


def machine_name() -> str:
    """Return the host name that this home saw first, because macOS changes it with the network."""
    file = f"{machine_folder()}/name.json"
    if name := read_state(file).get("name"):
        return str(name)
    name = os.uname().nodename
    write_cache(file, {"name": name})
    return name
