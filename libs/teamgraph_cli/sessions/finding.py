"""Finds a repository's transcripts in the clients' folders, by the directory that each one records."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from teamgraph_cli.sessions.formats import FORMATS
from teamgraph_cli.sessions.formats.transcript_format import Header, TranscriptFormat
from teamgraph_cli.sessions.repository import Repository
from teamgraph_hook.capture.transcripts import Bookmark, read_rows
from teamgraph_hook.events import Payload

MAX_SESSION_CHARACTERS = 200


@dataclass(frozen=True)
class Transcript:
    format: TranscriptFormat
    file: Path
    header: Header
    size: int
    modified: float


@dataclass
class Found:
    transcripts: list[Transcript] = field(default_factory=list)
    """Oldest first, so that a session comes before its forks."""
    problems: list[str] = field(default_factory=list)


def find_transcripts(repository: Repository) -> Found:
    found = Found()
    for format in FORMATS:
        for file in sorted(format.files()):
            try:
                if transcript := _read_header(format, file, repository):
                    found.transcripts.append(transcript)
            except (OSError, ValueError) as error:
                found.problems.append(not_read(file, error))
    found.transcripts.sort(key=lambda each: (each.header.started, each.modified))
    return found


def not_read(file: Path, error: Exception) -> str:
    return f"{file} was not read: {getattr(error, 'strerror', None) or error}."


def _read_header(format: TranscriptFormat, file: Path, repository: Repository) -> Transcript | None:
    """Return the transcript if it is one of the repository's. Raises OSError, or ValueError if it is none at all."""
    if not file.is_file():
        return None
    status, has_rows = file.stat(), False

    def rows() -> Iterator[Payload]:
        nonlocal has_rows
        for row, _ in read_rows(format.adapter, opened, Bookmark()):
            has_rows = has_rows or bool(row)
            yield row

    with file.open("rb") as opened:
        header = format.header(file, rows())
    if status.st_size and not has_rows:
        raise ValueError("none of its lines is a JSON object in UTF-8")
    if header is None or header.is_subagent or not (folder := repository.folder_of(header)):
        return None
    if len(header.session) > MAX_SESSION_CHARACTERS or not header.session.isprintable():
        raise ValueError("its session has no usable id")
    return Transcript(format, file, header._replace(folder=folder), status.st_size, status.st_mtime)
