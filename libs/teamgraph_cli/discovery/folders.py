"""A repository's files, as command discovery reads them. A file that is missing or malformed states nothing."""

import contextlib
import json
import os
import re
import tomllib
from bisect import bisect_left
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Self

from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_runtime.decoding import NotText, source_text

_MAX_FILE_BYTES = 1024 * 1024
_INSTALLED = {"node_modules", ".venv", "venv", ".git"}


@dataclass(frozen=True)
class Folder:
    root: Path
    path: str
    """From the repository's top, for which it is empty."""
    files: tuple[str, ...]
    """Every file below it that git does not ignore, by its path from here, in sorted order."""

    @classmethod
    def top_of(cls, root: Path) -> Self:
        listed = find_checkout(root).git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
        paths = filter(None, listed) if any(listed) else _walk(root)
        usable = (path for path in paths if path.isprintable() and _INSTALLED.isdisjoint(path.split("/")))
        return cls(root, "", tuple(sorted(set(usable))))

    def below(self, path: str) -> "Folder":
        # "0" is the character after "/", so the folder's files lie between these two.
        first, end = (bisect_left(self.files, path + each) for each in "/0")
        inside = tuple(file.removeprefix(f"{path}/") for file in self.files[first:end])
        return Folder(self.root, self.from_top(path), inside)

    def from_top(self, name: str) -> str:
        return f"{self.path}/{name}" if self.path else name

    def contains(self, other: "Folder") -> bool:
        """Return whether the other folder is this one, or lies below it."""
        return not self.path or f"{other.path}/".startswith(f"{self.path}/")

    def matching(self, glob: str) -> list[str]:
        """List the files that a glob matches. Only one that begins with `**/` looks into every subfolder."""
        if glob.startswith("**/"):
            return [file for file in self.files if fnmatchcase(file.rpartition("/")[2], glob.removeprefix("**/"))]
        return [file for file in self.files if file.count("/") == glob.count("/") and fnmatchcase(file, glob)]

    def text(self, name: str) -> str:
        file = self.root / self.path / name
        with contextlib.suppress(OSError, NotText):
            if file.is_file() and file.stat().st_size <= _MAX_FILE_BYTES:
                return source_text(file.read_bytes())
        return ""

    def table(self, name: str, *keys: str) -> dict[str, Any]:
        """Return the table that these keys lead to in a TOML or JSON file."""
        try:
            value = (tomllib.loads if name.endswith(".toml") else json.loads)(self.text(name))
        except (ValueError, RecursionError):
            return {}
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, dict) else {}


@dataclass(frozen=True)
class Clue:
    """A file that shows that a tool is used."""

    globs: str
    """Separated by spaces."""
    holding: str = ""
    """A regular expression that the file's text has to match."""

    def find(self, folder: Folder) -> str | None:
        """Return the first such file's path from the repository's top."""
        files = (file for glob in self.globs.split() for file in folder.matching(glob))
        for file in files:
            if not self.holding or re.search(self.holding, folder.text(file), re.MULTILINE):
                return folder.from_top(file)
        return None


def _walk(root: Path) -> list[str]:
    paths = []
    for parent, folders, names in os.walk(root):
        folders[:] = set(folders) - _INSTALLED
        paths += [str(Path(parent, name).relative_to(root)) for name in names]
    return paths
