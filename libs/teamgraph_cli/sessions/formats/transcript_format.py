"""What the import needs to know of a client's transcripts."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, ClassVar, NamedTuple

from teamgraph_hook.capture.transcripts import Bookmark, read_rows
from teamgraph_hook.clients.adapter import Adapter
from teamgraph_hook.events import Payload, ToolCall


class Header(NamedTuple):
    """What a transcript says of its session."""

    session: str
    """The id that the client's hooks would give it."""
    folder: str
    """Where it began."""
    started: str
    branch: str = ""
    folder_digest: str = ""
    """The SHA-256 of that folder's path, from a client that records only this."""
    copied_from: str = ""
    """The session whose turns it begins with, if their copies have other ids."""
    is_subagent: bool = False


class Outcome(NamedTuple):
    failed: bool
    exit_code: int | None = None


class TranscriptFormat:
    adapter: ClassVar[Adapter]

    def home(self) -> Path:
        """Return the client's own folder."""
        raise NotImplementedError

    def files(self) -> Iterator[Path]:
        """Yield the transcripts of every project."""
        raise NotImplementedError

    def header(self, file: Path, rows: Iterator[Payload]) -> Header | None:
        """Read as few rows as tell whose transcript this is. Return None if none does."""
        raise NotImplementedError

    def rows(self, file: BinaryIO) -> Iterator[Payload]:
        """Yield a transcript's rows from its start, in a form that the adapter reads."""
        return (row for row, _ in read_rows(self.adapter, file, Bookmark()))

    def branch(self, row: Payload) -> str | None:
        """Return the branch that was checked out, if the row states it."""
        return None

    def calls(self, row: Payload, folder: str) -> Iterator[tuple[str, ToolCall]]:
        """Yield the row's tool calls, each with its id. `folder` is where the session began."""
        raise NotImplementedError

    def outcomes(self, row: Payload) -> Iterator[tuple[str, Outcome]]:
        """Yield how tool calls ended, each with the call's id."""
        raise NotImplementedError


def folder_from(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable, "").strip() or default).expanduser()
