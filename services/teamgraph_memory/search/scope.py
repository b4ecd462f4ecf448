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
from teamgraph_memory.index.adjacency import Steps
from teamgraph_memory.index.arrays import Ints, Mask
from teamgraph_memory.index.contents import Contents
from teamgraph_memory.index.rows import Rows, kind_code, seconds
from teamgraph_memory.index.terms import key
from teamgraph_memory.store.port import ORGANISATION


@dataclass(frozen=True, kw_only=True)
class Scope:
    partitions: Sequence[str]
    lanes: Sequence[str]
    """Stored names. These, the checkout and the read paths bound every signal, count and walk."""
    checkout: str = ""
    read_paths: Sequence[str] = ("**",)

    laneless: bool = True
    """Whether to find what lies in no lane, as code does. This and the rest only choose among the hits."""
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
        """The caller's lanes, paths and overlay, in their project and the organisation."""
        return cls(
            partitions=(caller.project, ORGANISATION),
            lanes=caller.lanes_to_read(),
            checkout=caller.checkout,
            read_paths=caller.read_paths,
        )


class View:
    """One partition's index under a scope."""

    def __init__(self, index: Contents, scope: Scope) -> None:
        self.index = index
        rows = index.rows
        in_lanes = rows.among("lane", [0, *map(key, scope.lanes)])
        self.visible: Mask = (rows["version"] > 0) & in_lanes & _visible_code(rows, scope)
        self.entries: Mask = self.visible & (rows["kind"] > 0)
        self.wanted: Mask = self.entries & _asked_for(rows, scope)

    def steps(self, rows: Ints) -> Steps:
        """The ways from these rows to visible ones. Every walk goes through here."""
        start, link, end = self.index.adjacency.steps(rows)
        kept = self.visible[end]
        return Steps(start[kept], link[kept], end[kept])

    def of_kinds(self, kinds: Sequence[Kind]) -> Mask:
        return self.visible & self.index.rows.among("kind", map(kind_code, kinds))


def _visible_code(rows: Rows, scope: Scope) -> Mask:
    """A file of the caller's overlay hides all that is tracked under its path. Other overlays are never seen."""
    visible: Mask = rows["checkout"] == 0
    hidden_paths = np.zeros(len(rows.paths.strings), np.bool_)
    if scope.checkout and (own := rows["checkout"] == key(scope.checkout)).any():
        hidden_paths[rows["path"][own & rows["is_file"]]] = True
        visible = own | (visible & ~(hidden_paths[rows["path"]] & (rows["lane"] == 0)))
    if tuple(scope.read_paths) != ("**",):
        visible &= (rows["path"] == 0) | (rows["lane"] != 0) | _under(rows, tuple(scope.read_paths))
    return visible


def _asked_for(rows: Rows, scope: Scope) -> Mask:
    asked = np.ones(len(rows), np.bool_)
    if scope.as_of:
        asked &= rows["valid_from"] <= seconds(scope.as_of, 0)
    if not scope.superseded:
        asked &= rows["valid_until"] > seconds(scope.as_of, time.time())
    if not scope.laneless:
        asked &= rows["lane"] != 0
    if scope.kinds:
        asked &= rows.among("kind", map(kind_code, set(scope.kinds)))
    if scope.path:
        asked &= _under(rows, (scope.path.replace("\\", "/"),))
    else:
        asked &= ~rows.among("path", (rows.paths.codes[path] for path in SETTINGS_FILES if path in rows.paths.codes))
    if scope.tags:
        asked &= rows.tagged(scope.tags)
    if scope.since or scope.until:
        when = rows["time"]
        asked &= (when != 0) & (when >= seconds(scope.since, -np.inf)) & (when <= seconds(scope.until, np.inf))
    if scope.not_session:
        asked &= rows["session"] != key(scope.not_session)
    return asked


def _under(rows: Rows, globs: tuple[str, ...]) -> Mask:
    chosen = np.fromiter((_selected(path, globs) for path in rows.paths.strings), np.bool_)
    under: Mask = chosen[rows["path"]]
    return under


@lru_cache(maxsize=200_000)
def _selected(path: str, globs: tuple[str, ...]) -> bool:
    return bool(path) and selected(path, globs)
