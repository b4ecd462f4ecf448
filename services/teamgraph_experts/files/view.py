"""The files that one investigation may see. Every tool and every citation goes through it."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from teamgraph_core.errors import Invalid, NotFound, TeamgraphError, TooLarge
from teamgraph_core.indexing.skipping import reason_by_path
from teamgraph_core.paths import matches_name, nfc, repo_relative, selected
from teamgraph_core.redaction import redact
from teamgraph_experts.files.repository import Repository
from teamgraph_runtime.decoding import NotText, source_text

_MAX_FILE_BYTES = 4 * 2**20


class Scope(NamedTuple):
    """The globs of the expert's domain, of what the caller's role may read, and of what the project excludes."""

    domain: Sequence[str]
    readable: Sequence[str]
    excluded: Sequence[str] = ()

    def permits(self, path: str) -> bool:
        """Return whether a path is in scope. A file like `.env` never is: redaction cannot recognise its secrets."""
        is_withheld = selected(path, self.excluded) or reason_by_path(path, ()) == "secret"
        return selected(path, self.domain) and selected(path, self.readable) and not is_withheld


class FileView:
    """The files in a scope, read by blocking calls. A file outside it is treated as one that does not exist."""

    def __init__(self, root: Path, scope: Scope) -> None:
        self.repository = Repository(root)
        self.scope = scope
        self.all_files = self.repository.files()
        self.files = dict.fromkeys(path for path in self.all_files if scope.permits(path) and self._is_file(path))
        self._stored_names = {nfc(path): path for path in self.files}
        self.opened: dict[str, str] = {}
        """The files that were read, each with its digest at that moment."""
        self.seen: set[str] = set()
        """The files of which a search showed some lines."""

    def under(self, operand: str) -> list[str]:
        """Return the files that a file, folder or wildcard names. Raises Invalid or NotFound."""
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
        """Return a file's redacted lines, and record that it was read. Raises a TeamgraphError if it cannot be."""
        text = self.text(path := self._as_stored(path))
        self.opened[path] = digest(text)
        return split_lines(redact(text))

    def text(self, path: str) -> str:
        """Return a file's text, secrets included."""
        real = Path(os.path.realpath(self.repository.root / path))
        if path not in self.files or os.path.relpath(real, self.repository.root) not in self.files:
            raise NotFound(f"{path}: no such file among those you may read.")
        try:
            if real.stat().st_size > _MAX_FILE_BYTES:
                raise TooLarge(f"{path} is larger than {_MAX_FILE_BYTES // 2**20} MB, which is the limit.")
            return file_text(path, real.read_bytes())
        except OSError as error:
            raise NotFound(f"{path}: {error.strerror}.") from error

    def changed_files(self, digests: Mapping[str, str]) -> Iterator[str]:
        """Yield the files that differ from their digests or cannot be read."""
        for path, expected in digests.items():
            try:
                if digest(self.text(path)) != expected:
                    yield path
            except TeamgraphError:
                yield path

    def _as_stored(self, operand: str) -> str:
        """Return a path in the Unicode form that the file's name has on disk."""
        path = relative_path(operand)
        return path if path in self.files else self._stored_names.get(nfc(path), path)

    def _is_file(self, path: str) -> bool:
        return os.path.isfile(self.repository.root / path)  # noqa: PTH113 (Path.is_file raises on a closed folder)


def relative_path(operand: str) -> str:
    """Return a path relative to the root, whose own path is empty. Raises Invalid for one outside the root."""
    return "" if operand.rstrip("/") == "." else repo_relative(operand)


def path_depth(operand: str) -> int:
    """Return the number of parts in a path, which is 0 for the root."""
    path = relative_path(operand)
    return len(path.split("/")) if path else 0


def file_text(path: str, data: bytes) -> str:
    try:
        return source_text(data)
    except NotText:
        raise Invalid(f"{path} is not a text file.") from None


def split_lines(text: str) -> list[str]:
    # Not `splitlines`, which also breaks at a form feed and would shift the numbers.
    return text.removesuffix("\n").split("\n") if text else []


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
