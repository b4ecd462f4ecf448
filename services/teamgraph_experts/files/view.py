"""The files that one investigation may see. Every tool and every citation goes through it."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from teamgraph_core.errors import Invalid, NotFound, TeamgraphError, TooLarge
from teamgraph_core.indexing.skipping import reason_by_path
from teamgraph_core.paths import matches_name, nfc, repo_relative, selected
from teamgraph_core.redaction import redact
from teamgraph_experts.files.repository import Repository
from teamgraph_runtime.decoding import source_text

_LARGEST_FILE = 4 * 2**20


class Scope(NamedTuple):
    """Lists of globs. A path must be in the expert's domain and readable by the caller's role, and not excluded."""

    domain: Sequence[str]
    readable: Sequence[str]
    excluded: Sequence[str] = ()

    def permits(self, path: str) -> bool:
        """Never for a file of keys, such as `.env`: redaction knows a secret by its shape, and those have any."""
        is_withheld = selected(path, self.excluded) or reason_by_path(path, ()) == "secret"
        return selected(path, self.domain) and selected(path, self.readable) and not is_withheld


class View:
    """Its methods block. A file outside the scope is treated exactly like one that does not exist."""

    def __init__(self, root: Path, scope: Scope) -> None:
        self.repository = Repository(root)
        self.scope = scope
        self.every_file = self.repository.files()
        self.files = dict.fromkeys(path for path in self.every_file if scope.permits(path) and self._is_file(path))
        self._stored_names = {nfc(path): path for path in self.files}
        self.opened: dict[str, str] = {}
        """The files that were read, each with its digest at that moment."""
        self.seen: set[str] = set()
        """The files of which a search showed some lines."""

    def under(self, operand: str) -> list[str]:
        """The files that a file, folder or wildcard names. Raises Invalid or NotFound."""
        path = self._as_stored(operand)
        if path in self.files:
            return [path]
        found = [file for file in self.files if not path or nfc(file).startswith(f"{nfc(path)}/")]
        depth = path.count("/") + 1
        found = found or [
            file
            for file in self.files
            if matches_name(file if "**" in path else "/".join(file.split("/")[:depth]), path)
        ]
        if not found:
            raise NotFound(f"{operand}: no such file or folder among those you may read.")
        return found

    def open(self, path: str) -> list[str]:
        """A file's lines without its secrets. Raises a TeamgraphError that says why not."""
        text = self.text(path := self._as_stored(path))
        self.opened[path] = digest(text)
        return lines_of(redact(text))

    def text(self, path: str) -> str:
        """As it is on disk, secrets included."""
        real = Path(os.path.realpath(self.repository.root / path))
        inside = real.is_relative_to(self.repository.root) and real.relative_to(self.repository.root).as_posix()
        if path not in self.files or inside not in self.files:
            raise NotFound(f"{path}: no such file among those you may read.")
        try:
            if real.stat().st_size > _LARGEST_FILE:
                raise TooLarge(f"{path} is larger than {_LARGEST_FILE // 2**20} MB, which is the limit.")
            return text_of(path, real.read_bytes())
        except OSError as error:
            raise NotFound(f"{path}: {error.strerror}.") from error

    def current_digest(self, path: str) -> str | None:
        try:
            return digest(self.text(path))
        except TeamgraphError:
            return None

    def _as_stored(self, operand: str) -> str:
        """Return a path in the Unicode form that the file's name has on disk."""
        path = plain(operand)
        return path if path in self.files else self._stored_names.get(nfc(path), path)

    def _is_file(self, path: str) -> bool:
        return os.path.isfile(self.repository.root / path)  # noqa: PTH113 (Path.is_file raises on a closed folder)


def plain(operand: str) -> str:
    """A path relative to the root, which is itself the empty path. Raises Invalid for one outside."""
    return "" if operand.rstrip("/") == "." else repo_relative(operand)


def text_of(path: str, data: bytes) -> str:
    if "\0" in (text := source_text(data)):
        raise Invalid(f"{path} is not a text file.")
    return text


def lines_of(text: str) -> list[str]:
    # Not `splitlines`, which also breaks at a form feed and would shift the numbers.
    return text.removesuffix("\n").split("\n") if text else []


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
