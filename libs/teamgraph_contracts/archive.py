"""The lines of a backup archive. docs/architecture.md describes them, and every later release must read them."""

import base64
import zlib
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, Field, PlainSerializer, ValidationError

from teamgraph_contracts.models import Model
from teamgraph_core.errors import Invalid

RecordT = TypeVar("RecordT", bound=Model)

FORMAT_VERSION = 1
PAGE_BYTES = 2 * 2**20
"""Records travel in pages of about this size before compression."""

_MAX_UNPACKED_BYTES = 64 * 2**20

Binary = Annotated[
    bytes,
    BeforeValidator(lambda given: base64.b64decode(given, validate=True) if isinstance(given, str) else given),
    PlainSerializer(lambda data: base64.b64encode(data).decode(), return_type=str),
]


class Header(Model):
    teamgraph_archive: int = FORMAT_VERSION
    bus_format: int
    created: datetime
    release: str
    deployment: str


class Section(Model):
    kind: Literal["stream", "coordination", "graph"]
    name: str = Field(min_length=1, max_length=255)
    """A stream's name, a project's id, or a partition of the graph."""
    options: dict[str, Any] | None = None
    """The options with which a missing stream is created."""


class Message(Model):
    """A message of a stream. It has `text` if its content is UTF-8, and otherwise `data`."""

    subject: str
    text: str | None = None
    data: Binary | None = None


class Row(Model):
    """A row of a project's coordination state."""

    table: str
    key: str
    row: dict[str, Any]


class Link(Model):
    type: str
    target: str
    properties: dict[str, Any] | None = None


class Embedding(Model):
    model: str
    digest: str
    values: Binary


class Entity(Model):
    """A node of the graph, with its vector and the edges that start there."""

    id: str
    label: str | None = None
    """Left out only in transit: with `edges` for a node that is stored already, alone for one that was deleted."""
    properties: dict[str, Any] | None = None
    edges: list[Link] | None = None
    vector: Embedding | None = None


RECORDS: dict[str, type[Message | Row | Entity]] = {"stream": Message, "coordination": Row, "graph": Entity}


class Page:
    """Records on their way to or from an archive."""

    def __init__(self, lines: Iterable[bytes] = ()) -> None:
        self.lines = list(lines)
        self._size = sum(map(len, self.lines))

    @property
    def is_full(self) -> bool:
        return self._size >= PAGE_BYTES

    def add(self, line: bytes) -> None:
        self.lines.append(line)
        self._size += len(line)

    def records(self, model: type[RecordT]) -> list[RecordT]:
        """Parse each line. Raises Invalid."""
        try:
            return [model.model_validate_json(line) for line in self.lines]
        except ValidationError as error:
            raise Invalid(f"records: one does not suit its section: {error.errors()[0]['msg']}.") from None

    def pack(self) -> str:
        return base64.b64encode(zlib.compress(b"\n".join(self.lines), 1)).decode()

    @classmethod
    def unpack(cls, packed: str) -> "Page":
        """Return the page that `pack` encoded. Raises Invalid."""
        inflater = zlib.decompressobj()
        try:
            content = inflater.decompress(base64.b64decode(packed, validate=True), _MAX_UNPACKED_BYTES)
        except (ValueError, zlib.error):
            content = b""
        if not inflater.eof:
            raise Invalid("records: must be JSON lines, compressed with zlib and encoded as Base64.")
        return cls(content.splitlines())
