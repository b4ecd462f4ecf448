"""The graph store as the rest of memory sees it. No SQL or Cypher leaves an adapter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Protocol

ORGANISATION = "_organisation"
"""The partition of what spans projects. Every other partition is a project's id."""

INDEXED = ("path", "name", "session", "parent")
"""Properties that `find` looks up without reading the whole label."""

Properties = Mapping[str, Any]
"""Strings, numbers, booleans, and lists of one of those. A None is the same as an absent property.

A name starts with a letter. A node's `id` is reserved: a database shows the node's own id under that name.
"""

Direction = Literal["out", "in", "both"]


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    """Unique across partitions."""
    label: str
    props: Properties
    partition: str = ""
    """Set by the store."""
    version: int = 0
    """Set by the store: the revision that last put the node. Edges and vectors do not change it."""


@dataclass(frozen=True, slots=True)
class Edge:
    """An edge is identified by source, type and target. It lies in its source's partition; the target need not."""

    source: str
    type: str
    target: str
    props: Properties = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Vector:
    """A node's embedding. A node has at most one."""

    node: str
    model: str
    digest: str
    """The digest of the text that was embedded, so that a vector of outdated text is recognised."""
    values: bytes
    """Little-endian float32."""


@dataclass(frozen=True, slots=True)
class Commit:
    """One atomic change to a partition: deletions first, then nodes, edges and vectors.

    Putting a node replaces its label and properties, and keeps its edges and vector. Deleting one removes those too.
    Putting an edge replaces its properties. An edge or vector whose node does not exist is dropped.
    Changing a node of another partition, or an edge that starts there, is `Invalid`.
    """

    partition: str
    nodes: Sequence[Node] = ()
    edges: Sequence[Edge] = ()
    vectors: Sequence[Vector] = ()
    delete_nodes: Sequence[str] = ()
    delete_edges: Sequence[Edge] = ()
    expect: Mapping[str, int] = field(default_factory=dict)
    """Node id to the version it must have; 0 means that it must not exist."""


class PreconditionFailed(Exception):
    """A node was not at its expected version, and nothing was written. Read again and decide again."""


@dataclass(frozen=True, slots=True)
class Cursor:
    epoch: str
    """Changes when the store's content is replaced, as by a restore."""
    revision: int
    began: int = 0
    """The revision at which a read from the start began. Its reader needs no deletion from before then."""


@dataclass(frozen=True, slots=True)
class Changes:
    """A page of the feed: whole revisions, oldest first.

    A change to a vector is reported on its node, and to an edge on its source. The loss of an edge whose target was
    deleted in another partition is not reported.
    """

    changed: Sequence[str]
    deleted: Sequence[str]
    cursor: Cursor
    more: bool


class CursorExpired(Exception):
    """The cursor is from another epoch or past the pruned horizon. Start again from None."""


class GraphStore(Protocol):
    """Every method raises `Unavailable` when the database cannot be reached."""

    @property
    def description(self) -> str:
        """The kind and address of the database, without credentials."""

    async def prepare(self) -> None:
        """Migrate the store and bind it to the bus; other methods do so first. Raises Conflict if it is not ours."""

    async def commit(self, commit: Commit) -> int:
        """Lock the partition, apply the change and return its revision. Raises PreconditionFailed."""

    async def get(self, ids: Sequence[str]) -> dict[str, Node]:
        """Return the nodes that exist, from any partition."""

    async def find(
        self, partition: str, label: str, where: Properties | None = None, *, after: str = "", limit: int | None = None
    ) -> list[Node]:
        """Return, in id order, the nodes whose properties equal `where`. A list there means any of its values."""

    async def nodes(self, partition: str, *, after: str = "", limit: int = 1000) -> list[Node]:
        """Return a page of the partition's nodes of every label, in id order."""

    async def count(self, partition: str, label: str) -> int: ...

    async def edges(
        self, ids: Sequence[str], direction: Direction = "out", types: Sequence[str] = (), *, limit: int | None = None
    ) -> list[Edge]:
        """Return the nodes' edges of the given types, or of any, in order of source, type and target."""

    async def vectors(self, ids: Sequence[str]) -> dict[str, Vector]: ...

    async def changes(self, partition: str, cursor: Cursor | None, *, limit: int = 2000) -> Changes:
        """Return the changes since the cursor, or every node for None. A page may exceed `limit` to end a revision."""

    async def partitions(self) -> list[str]: ...

    async def prune(self, partition: str, before: datetime) -> int:
        """Drop the feed's record of deletions made before then, and return how many. Cursors behind them expire."""

    async def renew_epoch(self, partition: str) -> None:
        """Expire every cursor, so that each index is rebuilt."""

    async def drop(self, partition: str) -> None:
        """Delete a partition and all in it. A later commit starts it again, in a new epoch."""

    async def check(self) -> list[str]:
        """Return a sentence for each problem. It is quick, and reports an outage instead of raising `Unavailable`."""

    async def close(self) -> None: ...
