"""What memory keeps of each file to resolve names: its outline, stored as one node beside the File."""

import hashlib
import json
import posixpath
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from teamgraph_contracts.parsed import PARSER_VERSION, CallSite, Import
from teamgraph_memory.store.port import Node

OUTLINE = "Outline"
OUTLINE_PREFIX = "outline-"
FILE_PREFIX = "file-"
TRACKED = ""
"""The checkout of what belongs to the tracked branch."""

_ID_DIGITS = 14
_INDEX_FILE_STEMS = frozenset({"__init__", "index", "mod"})
_WORD = re.compile(r"[\w-]+[?!=]?")


class Place(NamedTuple):
    """A path in the tracked branch or in one checkout's overlay. The ids of a file's nodes follow from it."""

    project: str
    checkout: str
    path: str

    @property
    def file_id(self) -> str:
        return self._id(FILE_PREFIX)

    @property
    def outline_id(self) -> str:
        return self._id(OUTLINE_PREFIX)

    def symbol_id(self, qualified: str) -> str:
        """Return a symbol's id, or for the empty name the module's."""
        return self._id("symbol-", qualified)

    def chunk_id(self, text: str, occurrence: int) -> str:
        return self._id("chunk-", text, str(occurrence))

    def within(self, checkout: str) -> "Place":
        return self._replace(checkout=checkout)

    def _id(self, prefix: str, *parts: str) -> str:
        return prefix + _locality_prefix(self) + digest_of((*self, *parts))[:_ID_DIGITS]


@lru_cache(maxsize=4096)
def _locality_prefix(place: Place) -> str:
    """Return a prefix that keeps a folder's and a file's ids adjacent, so that a commit rewrites few index pages."""
    folder = (place.project, place.checkout, place.path.rpartition("/")[0])
    return digest_of(folder)[:3] + digest_of(place)[-3:]


class Definition(NamedTuple):
    label: str
    name: str
    digest: str
    bases: tuple[str, ...]


class References(NamedTuple):
    """What a file refers to. It is read from the store when the file is linked, and not kept in memory."""

    calls: list[CallSite]
    mentions: dict[str, list[str]]
    """By the id of the chunk, concept or decision record that makes them."""


@dataclass(frozen=True, slots=True, eq=False)
class Outline:
    place: Place
    received: int
    """When ingestion took this version, in nanoseconds: a retried batch must not undo a later one."""
    hash: str = ""
    """The hash from the manifest. Empty in an overlay's record of a file that the checkout lacks."""
    digest: str = ""
    """The digest of the text, whatever its encoding and line ends."""
    language: str = ""
    package: str = ""
    definitions: Mapping[str, Definition] = field(default_factory=dict)
    """By qualified name."""
    imports: tuple[Import, ...] = ()
    wants: tuple[str, ...] = ()
    """Every word that the file's references may look up. The file is linked again when one resolves differently."""
    version: int = 0
    parser: int = PARSER_VERSION

    def is_current(self, hash: str) -> bool:
        """Return whether this is what the current parser makes of the content with that hash."""
        return self.hash == hash and self.parser >= PARSER_VERSION

    @property
    def path(self) -> str:
        return self.place.path

    @property
    def folder(self) -> str:
        return self.place.path.rpartition("/")[0]

    def to_node(self, references: References) -> Node:
        props = {
            "path": self.path,
            "checkout": self.place.checkout or None,
            "received": self.received,
            "parser": self.parser,
            "facts": _json([self.hash, self.digest, self.language, self.package, self.definitions, self.imports]),
            "wants": " ".join(self.wants),
            "references": _json(references),
        }
        return Node(self.place.outline_id, OUTLINE, props)

    @classmethod
    def from_node(cls, node: Node) -> "Outline":
        hash, digest, language, package, definitions, imports = json.loads(node.props["facts"])
        return cls(
            Place(node.partition, node.props.get("checkout", TRACKED), node.props["path"]),
            node.props["received"],
            hash,
            digest,
            language,
            package,
            {
                qualified: Definition(sys.intern(label), sys.intern(name), text_digest, tuple(bases))
                for qualified, (label, name, text_digest, bases) in definitions.items()
            },
            tuple(Import(*map(sys.intern, parts)) for parts in imports),
            tuple(map(sys.intern, node.props["wants"].split())),
            node.version,
            node.props.get("parser", 1),
        )


def references_of(node: Node) -> References:
    calls, mentions = json.loads(node.props["references"])
    return References([CallSite(*call) for call in calls], mentions)


def stem(path: str) -> str:
    """Return the name by which a file is imported: its own without the extension, or an index file's folder."""
    folder, name = posixpath.split(path)
    own = name.partition(".")[0] or name
    return stem(folder) if own in _INDEX_FILE_STEMS and folder else own


def words(names: Iterable[str]) -> set[str]:
    return set(_WORD.findall(" ".join(names)))


def digest_of(parts: Iterable[str]) -> str:
    return hashlib.blake2b("\0".join(parts).encode(errors="replace"), digest_size=10).hexdigest()


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
