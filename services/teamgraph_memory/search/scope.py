"""What a search may see, and which of that it asks for."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.search import Kind
from teamgraph_core.paths import selected
from teamgraph_core.workspace.setup_files import SETTINGS_FILES
from teamgraph_memory.index.adjacency import Edges
from teamgraph_memory.index.arrays import Ints, Mask
from teamgraph_memory.index.contents import IndexContents
from teamgraph_memory.index.rows import Rows, epoch_seconds, kind_code
from teamgraph_memory.index.terms import hash_key
from teamgraph_memory.store.port import ORGANISATION


@dataclass(frozen=True, kw_only=True)
class Scope:
    partitions: Sequence[str]
    lanes: Sequence[str]
    """Stored names. These, the checkout and the read paths bound every signal, count and traversal."""
    checkout: str = ""
    read_paths: Sequence[str] = ("**",)

    laneless: bool = True
    """Whether to find entries without a lane, such as code. This field and those below only filter the hits."""
    kinds: Sequence[Kind] = ()
    path: str | None = None
    """The settings files that `init` writes are found only when this selects them."""
    tags: Sequence[str] = ()
    since: str | None = None
    until: str | None = None
    as_of: str | None = None
    superseded: bool = False
    """Whether to find entries that no longer hold."""
    not_session: str | None = None

    @classmethod
    def of(cls, caller: Caller) -> Self:
        """Return the scope of the caller's lanes, paths and overlay, in their project and the organisation."""
        return cls(
            partitions=(caller.project, ORGANISATION),
            lanes=caller.lanes_to_read(),
            checkout=caller.checkout,
            read_paths=caller.read_paths,
        )


class IndexView:
    """One partition's index under a scope."""

    def __init__(self, index: IndexContents, scope: Scope) -> None:
        self.index = index
        rows = index.rows
        in_lanes = rows.among("lane", [0, *map(hash_key, scope.lanes)])
        self.visible: Mask = (rows["version"] > 0) & in_lanes & _visible_code(rows, scope)
        self.entries: Mask = self.visible & (rows["kind"] > 0)
        """The visible rows that have searchable text."""
        self.wanted: Mask = self.entries & _passes_filters(rows, scope)

    def edges(self, rows: Ints) -> Edges:
        """Return the edges from these rows to visible ones. Every traversal goes through here."""
        edges = self.index.adjacency.edges(rows)
        return edges.where(self.visible[edges.target])

    def of_kinds(self, kinds: Sequence[Kind]) -> Mask:
        return self.visible & self.index.rows.among("kind", map(kind_code, kinds))


def _visible_code(rows: Rows, scope: Scope) -> Mask:
    """Select tracked code and the caller's overlay, in which a file hides all that is tracked under its path."""
    visible: Mask = rows["checkout"] == 0
    hidden_paths = np.zeros(len(rows.paths.strings), np.bool_)
    if scope.checkout and (own := rows["checkout"] == hash_key(scope.checkout)).any():
        hidden_paths[rows["path"][own & rows["is_file"]]] = True
        visible = own | (visible & ~(hidden_paths[rows["path"]] & (rows["lane"] == 0)))
    if tuple(scope.read_paths) != ("**",):
        visible &= (rows["path"] == 0) | (rows["lane"] != 0) | _under(rows, tuple(scope.read_paths))
    return visible


def _passes_filters(rows: Rows, scope: Scope) -> Mask:
    passes = np.ones(len(rows), np.bool_)
    if scope.as_of:
        passes &= rows["valid_from"] <= epoch_seconds(scope.as_of, 0)
    if not scope.superseded:
        passes &= rows["valid_until"] > epoch_seconds(scope.as_of, time.time())
    if not scope.laneless:
        passes &= rows["lane"] != 0
    if scope.kinds:
        passes &= rows.among("kind", map(kind_code, set(scope.kinds)))
    if scope.path:
        passes &= _under(rows, (scope.path.replace("\\", "/"),))
    else:
        passes &= ~rows.among("path", (rows.paths.codes[path] for path in SETTINGS_FILES if path in rows.paths.codes))
    if scope.tags:
        passes &= rows.tagged(scope.tags)
    if scope.since or scope.until:
        since, until = epoch_seconds(scope.since, -np.inf), epoch_seconds(scope.until, np.inf)
        passes &= (rows["time"] != 0) & (rows["time"] >= since) & (rows["time"] <= until)
    if scope.not_session:
        passes &= rows["session"] != hash_key(scope.not_session)
    return passes


def _under(rows: Rows, globs: tuple[str, ...]) -> Mask:
    chosen = np.fromiter((_selected(path, globs) for path in rows.paths.strings), np.bool_)
    return chosen.take(rows["path"])


@lru_cache(maxsize=200_000)
def _selected(path: str, globs: tuple[str, ...]) -> bool:
    return bool(path) and selected(path, globs)
