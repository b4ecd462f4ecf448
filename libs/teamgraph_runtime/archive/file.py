"""An archive on disk: gzipped JSON lines, from a header to a checksum of all that precedes it."""

import gzip
import hashlib
import json
import os
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

from teamgraph_contracts.archive import FORMAT_VERSION, RECORDS, Entity, Header, Message, Row, Section
from teamgraph_contracts.models import Model
from teamgraph_core.errors import Conflict, Invalid
from teamgraph_runtime.bus import BUS_FORMAT_VERSION

PARTIAL_SUFFIX = ".part"

_GZIP_MAGIC = b"\x1f\x8b"
_HEADER = b'{"teamgraph_archive":'
_SECTION = b'{"section":'
_CHECKSUM = b'{"sha256":'
_MAX_LINE_BYTES = 32 * 2**20
_GZIP_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile)
_COUNTED_STREAMS = {"KV_TG_PROJECTS": "projects", "KV_TG_PEOPLE": "people"}


class _SectionStart(Model):
    section: Section


class Contents(Model):
    header: Header
    projects: int = 0
    people: int = 0
    nodes: int = 0
    edges: int = 0
    vectors: int = 0
    coordination_rows: int = 0


def require_readable(header: Mapping[str, Any], name: str) -> None:
    """Raise Conflict for a newer archive. The header is unparsed, because only its versions are sure to be there."""
    for field, newest in (("teamgraph_archive", FORMAT_VERSION), ("bus_format", BUS_FORMAT_VERSION)):
        if isinstance(found := header.get(field), int) and found > newest:
            raise Conflict(
                f"{name} is from a newer Teamgraph: its {field} is {found}, and this one reads up to {newest}. "
                "Upgrade Teamgraph. Nothing was changed."
            )


class ArchiveReader:
    """Reads an archive. Raises Invalid for a file that is not a whole archive, Conflict for a newer one, or OSError."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file = file
        self._name = name

    def check(self) -> Contents:
        """Validate the whole archive, and count what it holds."""
        counts: Counter[str] = Counter()
        try:
            for section, line in self.records():
                counts.update(_counts(section, RECORDS[section.kind].model_validate_json(line)))
            return Contents(header=Header.model_validate_json(next(self._lines())), **counts)
        except ValueError as error:
            raise self._damaged("one of its lines cannot be read") from error

    def records(self) -> Iterator[tuple[Section, bytes]]:
        """Yield each record with its section. Damage may show only at the end, so call `check` first."""
        lines, section = self._lines(), None
        header = next(lines, b"")
        if not header.startswith(_HEADER):
            raise Invalid(f"{self._name} is not a Teamgraph archive. `teamgraph backup` makes one.")
        require_readable(json.loads(header), self._name)
        checksum = hashlib.sha256(header)
        for line in lines:
            if line.startswith(_CHECKSUM):
                if line != _checksum_line(checksum.hexdigest()) or next(lines, None):
                    raise self._damaged("its checksum does not match")
                return
            checksum.update(line)
            if section is None or line.startswith(_SECTION):
                section = _SectionStart.model_validate_json(line).section
            else:
                yield section, line.removesuffix(b"\n")
        raise self._damaged("it ends early")

    def _lines(self) -> Iterator[bytes]:
        try:
            yield from _lines(self._file)
        except _GZIP_ERRORS as error:
            raise self._damaged("it ends early" if isinstance(error, EOFError) else "it does not decompress") from error

    def _damaged(self, cause: str) -> Invalid:
        return Invalid(f"{self._name} is damaged: {cause}. Nothing was changed. Use another copy.")


class ArchiveWriter:
    """Writes an archive a section at a time. Raises OSError."""

    def __init__(self, out: gzip.GzipFile, spool: IO[bytes], header: Header) -> None:
        self._out = out
        self._checksum = hashlib.sha256()
        # A later record may replace an earlier one, so a section waits in the spool until it is complete.
        self._spool = spool
        self._offsets: dict[str | int, int] = {}
        self._write(header.to_json() + b"\n")

    def add(self, lines: list[bytes]) -> None:
        for line in lines:
            record, offset = json.loads(line), self._spool.tell()
            if record.keys() == {"id"}:
                self._offsets.pop(record["id"], None)
            else:
                self._offsets[record.get("id", offset)] = offset
                self._spool.write(line + b"\n")

    def end_section(self, section: Section) -> None:
        """Write what was added since the last section, if anything."""
        if self._offsets:
            self._write(_SectionStart(section=section).to_json() + b"\n")
        for offset in self._offsets.values():
            self._spool.seek(offset)
            self._write(self._spool.readline())
        self.restart_section()

    def restart_section(self) -> None:
        """Discard what was added since the last section."""
        self._offsets = {}
        self._spool.seek(0)
        self._spool.truncate()

    def end(self) -> None:
        self._out.write(_checksum_line(self._checksum.hexdigest()))

    def _write(self, line: bytes) -> None:
        self._checksum.update(line)
        self._out.write(line)


@contextmanager
def write_archive(path: Path, header: Header) -> Iterator[ArchiveWriter]:
    """Write an archive that only this user can read. It appears, or replaces an earlier one, once it is complete."""
    if not _may_replace(path):
        raise Conflict(f"{path} exists and is not a Teamgraph archive, so it was left as it is. Choose another name.")
    partial_path = path.with_name(f".{path.name}.{os.urandom(4).hex()}{PARTIAL_SUFFIX}")
    try:
        with open(partial_path, "xb", opener=partial(os.open, mode=0o600)) as file:
            with gzip.GzipFile("", "wb", 3, file, mtime=0) as out, tempfile.TemporaryFile(dir=path.parent) as spool:
                writer = ArchiveWriter(out, spool, header)
                yield writer
                writer.end()
            file.flush()
            os.fsync(file.fileno())
        partial_path.replace(path)
    finally:
        partial_path.unlink(missing_ok=True)


def _lines(file: IO[bytes]) -> Iterator[bytes]:
    # Some browsers unpack what they download.
    file.seek(0)
    is_compressed = file.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC
    file.seek(0)
    with gzip.GzipFile(fileobj=file, mode="rb") if is_compressed else nullcontext(file) as content:
        yield from iter(lambda: content.readline(_MAX_LINE_BYTES), b"")


def _may_replace(path: Path) -> bool:
    if not path.exists():
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file, suppress(*_GZIP_ERRORS):
        return next(_lines(file), _HEADER).startswith(_HEADER)
    return False


def _checksum_line(digest: str) -> bytes:
    return _CHECKSUM + f'"{digest}"}}\n'.encode()


def _counts(section: Section, record: Message | Row | Entity) -> dict[str, int]:
    if isinstance(record, Entity):
        return {"nodes": 1, "edges": len(record.edges or ()), "vectors": 1 if record.vector else 0}
    if isinstance(record, Row):
        return {"coordination_rows": 1}
    return {_COUNTED_STREAMS[section.name]: 1} if section.name in _COUNTED_STREAMS else {}
