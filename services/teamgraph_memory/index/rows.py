"""One row for each node of a partition, with the properties that filter and rank it held in columns."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from teamgraph_memory.index.arrays import Mask, NamedArrays, with_capacity
from teamgraph_memory.index.commits import is_chore
from teamgraph_memory.index.documents import KINDS, embedded_text, is_searchable
from teamgraph_memory.index.folding import fold
from teamgraph_memory.index.roles import role_of
from teamgraph_memory.index.terms import hash_key, words
from teamgraph_memory.index.vocabularies import Paths, Symbols
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.store.port import Node

_COLUMNS = {
    "version": np.int64,  # 0 while only an edge has named the node
    "kind": np.int8,  # 0 when it is not searchable
    "text_digest": np.int64,  # of the text that its vector must be made of
    "is_file": np.bool_,
    "path": np.int32,  # a code of `paths`
    "role": np.int8,  # of the file at that path
    "start_line": np.int32,
    "end_line": np.int32,
    "symbol": np.int32,  # a code of `symbols`
    "is_member": np.bool_,  # of a class or another function
    "lane": np.int64,
    "checkout": np.int64,
    "session": np.int64,
    "speaker": np.int64,
    "is_question": np.bool_,
    "mentions_time": np.bool_,
    "is_chore": np.bool_,  # a commit that by its subject changes no behaviour
    "time": np.float64,
    "valid_from": np.float64,
    "valid_until": np.float64,
}
_SPEAKER_ROLES = frozenset({"user", "assistant", "system", "developer", "tool", "human", "ai", "model", "agent"})
_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:19|20)\d\d"
    r"|weeks?|weekend|months?|years?|last (?:night|spring|summer|autumn|fall|winter))\b",
    re.IGNORECASE,
)


def epoch_seconds(timestamp: str | None, default: float) -> float:
    if not timestamp:
        return default
    parsed = datetime.fromisoformat(timestamp)
    return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()


def kind_code(kind: str) -> int:
    return KINDS.index(kind) + 1


class Rows:
    """Lanes and other names are held as their `hash_key`, and 0 means none. A removed node's row is used again."""

    def __init__(self, saved: NamedArrays | None = None) -> None:
        lists: Any = json.loads(saved["lists"].tobytes()) if saved else defaultdict(list)
        self.ids: list[str] = lists["ids"]
        self.paths = Paths(lists["paths"])
        self.symbols = Symbols(lists["symbols"], saved["stems"] if saved else None)
        self._tags: dict[int, list[int]] = dict(lists["tags"])
        self._columns = {name: saved[name] if saved else np.zeros(0, kind) for name, kind in _COLUMNS.items()}
        self._row_of = {node: row for row, node in enumerate(self.ids) if node}
        self._free = [row for row, node in enumerate(self.ids) if not node]

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: len(self)]

    def find(self, node: str) -> int | None:
        return self._row_of.get(node)

    def find_or_add(self, node: str) -> int:
        """Return the node's row, and make one if it has none."""
        if (row := self._row_of.get(node)) is None:
            if not self._free:
                self._free.append(len(self.ids))
                self.ids.append("")
                if len(self) > len(self._columns["kind"]):
                    self._columns = {name: with_capacity(column, len(self)) for name, column in self._columns.items()}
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
        """Select the rows that hold one of a few values."""
        found = np.zeros(len(self), np.bool_)
        for value in values:
            found |= self[column] == value
        return found

    def tagged(self, tags: Iterable[str]) -> Mask:
        """Select the rows that have every one of the tags."""
        wanted = set(map(_tag_key, tags))
        found = np.zeros(len(self), np.bool_)
        found[[row for row, own in self._tags.items() if wanted.issubset(own)]] = True
        return found

    def to_arrays(self) -> NamedArrays:
        vocabularies = {"paths": self.paths.strings, "symbols": self.symbols.strings}
        lists = json.dumps({"ids": self.ids, "tags": list(self._tags.items()), **vocabularies})
        columns = {name: self[name].copy() for name in _COLUMNS} | {"stems": np.array(self.symbols.stems, np.uint32)}
        return {"lists": np.frombuffer(lists.encode(), np.uint8), **columns}

    def _values(self, node: Node) -> dict[str, float]:
        props = node.props
        path = props.get("path") or ""
        symbol = props["name"] if path and "qualified" in props else ""
        turn_text = props["text"] if props.get("kind") == "conversation" else ""
        time = epoch_seconds(props.get("time"), 0)
        return {
            "version": node.version,
            "kind": kind_code(props["kind"]) if is_searchable(node) else 0,
            "text_digest": hash_key(digest(embedded_text(node))) if is_searchable(node) else 0,
            "is_file": node.label == "File",
            "path": self.paths.add(path),
            "role": role_of(path) if path else 0,
            "start_line": props.get("start_line") or 0,
            "end_line": props.get("end_line") or 0,
            "symbol": self.symbols.add(symbol),
            "is_member": bool(symbol) and props["qualified"] != symbol,
            "lane": hash_key(props.get("lane")),
            # An entry in a lane may name the checkout that it was written in, but only code belongs to an overlay.
            "checkout": 0 if props.get("lane") else hash_key(props.get("checkout")),
            "session": hash_key(props.get("session")),
            "speaker": hash_key(_speaker_name(props.get("speaker") or "")),
            "is_question": "?" in turn_text,
            "mentions_time": bool(_TIME.search(turn_text)),
            "is_chore": is_chore(node),
            "time": time,
            "valid_from": epoch_seconds(props.get("valid_from"), time if props.get("lane") or not path else 0),
            "valid_until": epoch_seconds(props.get("valid_until"), 0 if props.get("superseded_by") else math.inf),
        }


def _speaker_name(speaker: str) -> str:
    """Return the word by which a question would name the speaker. A role is no name: many queries contain "user"."""
    name = fold(next(iter(words(speaker)), ""))
    return "" if name in _SPEAKER_ROLES else name


def _tag_key(tag: str) -> int:
    return hash_key(tag.removeprefix("#").casefold())
