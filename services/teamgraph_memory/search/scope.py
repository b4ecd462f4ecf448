"""What a search may see, and which of that it asks for."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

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
from teamgraph_memory.persistence.visibility import reads_everything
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


class Changes(NamedTuple):
    """Parallel arrays, with one item for each file of each commit."""

    commit: Ints
    """A row."""
    path: Ints
    """The code of a path."""

    @property
    def commit_sizes(self) -> Ints:
        """For each item, how many files its commit has."""
        return np.bincount(self.commit)[self.commit]

    def where(self, kept: Mask) -> "Changes":
        return Changes(self.commit[kept], self.path[kept])


class IndexView:
    """One partition's index under a scope."""

    def __init__(self, index: IndexContents, scope: Scope) -> None:
        self.index = index
        self.scope = scope
        rows = index.rows
        in_lanes = rows.among("lane", [0, *map(hash_key, scope.lanes)])
        self.visible: Mask = (rows["version"] > 0) & in_lanes & _visible_code(rows, scope)
        is_commit = rows["kind"] == kind_code("commit")
        if not reads_everything(scope.read_paths):
            self.visible &= ~is_commit | self._changing(tuple(scope.read_paths))
        self.commits: Mask = self.visible & is_commit
        self.entries: Mask = self.visible & (rows["kind"] > 0) & ~is_commit
        """The visible rows that have searchable text, apart from commits."""
        self.wanted: Mask = (self.entries | self.commits) & _passes_filters(rows, scope) & self._at_path()

    @cached_property
    def changes(self) -> Changes:
        """What each commit changed of the files that the caller may read. No score counts any other file."""
        changes = Changes(*self.index.changed_paths.pairs())
        if reads_everything(self.scope.read_paths):
            return changes
        return changes.where(_paths_under(self.index.rows, tuple(self.scope.read_paths))[changes.path])

    def edges(self, rows: Ints) -> Edges:
        """Return the edges from these rows to visible ones. Every traversal goes through here."""
        edges = self.index.adjacency.edges(rows)
        return edges.where(self.visible[edges.target])

    def of_kinds(self, kinds: Sequence[Kind]) -> Mask:
        return self.visible & self.index.rows.among("kind", map(kind_code, kinds))

    def _at_path(self) -> Mask:
        """Select the rows that pass the filter by path. A commit does if one of its files does."""
        rows = self.index.rows
        if not self.scope.path:
            return ~rows.among("path", (rows.paths.codes[path] for path in SETTINGS_FILES if path in rows.paths.codes))
        globs = (self.scope.path.replace("\\", "/"),)
        return _under(rows, globs) | self._changing(globs)

    def _changing(self, globs: tuple[str, ...]) -> Mask:
        """Select the commits that changed a file under the globs."""
        found = np.zeros(len(self.index.rows), np.bool_)
        found[self.changes.commit[_paths_under(self.index.rows, globs)[self.changes.path]]] = True
        return found


def _visible_code(rows: Rows, scope: Scope) -> Mask:
    """Select tracked code and the caller's overlay, in which a file hides all that is tracked under its path."""
    visible: Mask = rows["checkout"] == 0
    hidden_paths = np.zeros(len(rows.paths.strings), np.bool_)
    if scope.checkout and (own := rows["checkout"] == hash_key(scope.checkout)).any():
        hidden_paths[rows["path"][own & rows["is_file"]]] = True
        visible = own | (visible & ~(hidden_paths[rows["path"]] & (rows["lane"] == 0)))
    if not reads_everything(scope.read_paths):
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
    if scope.tags:
        passes &= rows.tagged(scope.tags)
    if scope.since or scope.until:
        since, until = epoch_seconds(scope.since, -np.inf), epoch_seconds(scope.until, np.inf)
        passes &= (rows["time"] != 0) & (rows["time"] >= since) & (rows["time"] <= until)
    if scope.not_session:
        passes &= rows["session"] != hash_key(scope.not_session)
    return passes


def _under(rows: Rows, globs: tuple[str, ...]) -> Mask:
    return _paths_under(rows, globs).take(rows["path"])


def _paths_under(rows: Rows, globs: tuple[str, ...]) -> Mask:
    """Select among the codes of paths."""
    return np.fromiter((_selected(path, globs) for path in rows.paths.strings), np.bool_)


@lru_cache(maxsize=200_000)
def _selected(path: str, globs: tuple[str, ...]) -> bool:
    return bool(path) and selected(path, globs)
