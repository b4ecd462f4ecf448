"""One row for each node of a partition, with the properties that filter and rank it held in columns."""

import json
import math
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teamgraph_memory.index.arrays import Mask, Saved, with_room
from teamgraph_memory.index.documents import KINDS, is_searchable
from teamgraph_memory.index.terms import key, words
from teamgraph_memory.store.port import Node

_COLUMNS = {
    "version": np.int64,  # 0 while only an edge has named the node
    "kind": np.int8,  # 0 when it is not searchable
    "is_file": np.bool_,
    "path": np.int32,  # a place in `paths`
    "name": np.int64,  # of a symbol or file, in lower case
    "exact_name": np.int64,
    "lane": np.int64,
    "checkout": np.int64,
    "session": np.int64,
    "speaker": np.int64,
    "time": np.float64,
    "valid_from": np.float64,
    "valid_until": np.float64,
}


def seconds(moment: str | None, default: float) -> float:
    if not moment:
        return default
    parsed = datetime.fromisoformat(moment)
    return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()


def kind_code(kind: str) -> int:
    return KINDS.index(kind) + 1


class Rows:
    """Names are held as their `key`, and 0 in any column means none. A removed node's row is used again."""

    def __init__(self, saved: Saved | None = None) -> None:
        listed: Any = json.loads(saved["listed"].tobytes()) if saved else {"ids": [], "paths": [""], "tags": []}
        self.ids: list[str] = listed["ids"]
        self.paths: list[str] = listed["paths"]
        self._tags: dict[int, list[int]] = dict(listed["tags"])
        self._columns = {name: saved[name] if saved else np.zeros(0, kind) for name, kind in _COLUMNS.items()}
        self._row_of = {node: row for row, node in enumerate(self.ids) if node}
        self._free = [row for row, node in enumerate(self.ids) if not node]
        self._path_code = {path: code for code, path in enumerate(self.paths)}

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: len(self)]

    def find(self, node: str) -> int | None:
        return self._row_of.get(node)

    def place(self, node: str) -> int:
        """The node's row, which is made if it has none."""
        if (row := self._row_of.get(node)) is None:
            if not self._free:
                self._free.append(len(self.ids))
                self.ids.append("")
                if len(self) > len(self._columns["kind"]):
                    self._columns = {name: with_room(column, len(self)) for name, column in self._columns.items()}
            row = self._row_of[node] = self._free.pop()
            self.ids[row] = node
        return row

    def put(self, row: int, node: Node) -> None:
        for name, value in self._values(node).items():
            self._columns[name][row] = value
        self._tags.pop(row, None)
        if tags := node.props.get("tags"):
            self._tags[row] = [_tag_key(tag) for tag in tags]

    def remove(self, row: int) -> None:
        for column in self._columns.values():
            column[row] = 0
        self._tags.pop(row, None)
        del self._row_of[self.ids[row]]
        self.ids[row] = ""
        self._free.append(row)

    def among(self, column: str, values: Iterable[int]) -> Mask:
        """The rows that hold one of a few values."""
        found = np.zeros(len(self), np.bool_)
        for value in values:
            found |= self[column] == value
        return found

    def tagged(self, tags: Iterable[str]) -> Mask:
        """The rows that have every one of the tags."""
        wanted = set(map(_tag_key, tags))
        found = np.zeros(len(self), np.bool_)
        found[[row for row, held in self._tags.items() if wanted.issubset(held)]] = True
        return found

    def saved(self) -> Saved:
        listed = json.dumps({"ids": self.ids, "paths": self.paths, "tags": list(self._tags.items())})
        return {"listed": np.frombuffer(listed.encode(), np.uint8)} | {name: self[name].copy() for name in _COLUMNS}

    def _values(self, node: Node) -> dict[str, float]:
        props = node.props
        path = props.get("path") or ""
        if path not in self._path_code:
            self._path_code[path] = len(self.paths)
            self.paths.append(path)
        name = PurePosixPath(path).stem if node.label == "File" else (props.get("name") or "") if path else ""
        time = seconds(props.get("time"), 0)
        return {
            "version": node.version,
            "kind": kind_code(props["kind"]) if is_searchable(node) else 0,
            "is_file": node.label == "File",
            "path": self._path_code[path],
            "name": key(name.casefold()),
            "exact_name": key(name),
            "lane": key(props.get("lane")),
            # What lies in a lane may say where it was written, but only code belongs to an overlay.
            "checkout": 0 if props.get("lane") else key(props.get("checkout")),
            "session": key(props.get("session")),
            "speaker": key(next(iter(words(props.get("speaker") or "")), "").casefold()),
            "time": time,
            "valid_from": seconds(props.get("valid_from"), time if props.get("lane") or not path else 0),
            "valid_until": seconds(props.get("valid_until"), 0 if props.get("superseded_by") else math.inf),
        }


def _tag_key(tag: str) -> int:
    return key(tag.removeprefix("#").casefold())
