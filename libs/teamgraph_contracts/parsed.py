"""A parsed file, as ingestion sends it to memory. The parts are tuples, because a batch holds thousands."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from teamgraph_contracts.models import Model

PARSER_VERSION = 2
"""Raise it when a file gives other chunks or symbols than before: the next `index` then reads every file again."""
EVERYTHING = "*"
"""The member of an import that brings in every name."""
SELF = "self"
"""The receiver of a call on the enclosing object, whatever the language calls it."""
UNKNOWN = "?"
"""The receiver of a call on a value whose type the file does not state."""


class Chunk(NamedTuple):
    text: str
    start_line: int
    end_line: int
    symbols: tuple[str, ...] = ()
    """The names defined in it."""
    title: str = ""
    """A section's headings, or the definition that the chunk starts inside."""
    mentions: tuple[str, ...] = ()
    """The paths and code names in a document's section."""


class Symbol(NamedTuple):
    label: Literal["Class", "Function", "Concept", "ADR"]
    name: str
    owner: str
    """The qualified name of what contains it. Empty at the top of a file."""
    start_line: int
    end_line: int
    signature: str
    digest: str
    """The digest of its text, to detect a change."""
    bases: tuple[str, ...] = ()

    @property
    def qualified(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


class Import(NamedTuple):
    module: str
    """The module's name as written."""
    member: str = ""
    alias: str = ""


class CallSite(NamedTuple):
    caller: str
    """The qualified name of the enclosing symbol. Empty at the top of a file."""
    receiver: str
    """A dotted name, SELF, UNKNOWN, or empty for a bare call. A variable is replaced by its stated type."""
    name: str
    line: int


class ParsedFile(Model):
    path: str
    language: str
    kind: Literal["code", "doc"]
    package: str = ""
    """The package, namespace or module name that the file declares."""
    chunks: Sequence[Chunk] = ()
    symbols: Sequence[Symbol] = ()
    imports: Sequence[Import] = ()
    calls: Sequence[CallSite] = ()
