"""Reads the JSON objects in a transcript, in bounded memory however long its lines are."""

import json
import re
from collections.abc import Iterator
from typing import BinaryIO

from teamgraph_hook.events import Payload

_PIECE_BYTES = 2 * 2**20
"""A longer line holds an image or a tool's output. It is read in pieces, and its strings are cut short."""
_MAX_STRING_BYTES = 256 * 2**10
_MAX_ROW_BYTES = 16 * 2**20
"""A row that is still longer after that is skipped."""
_MAX_SALVAGE_ATTEMPTS = 100

_STRING_BODY = rb'(?:[^"\\]++|\\u....|\\[^u])*+'
_STRING_OR_BRACE = rb'"(?:[^"\\]++|\\.)*+"|[{}]'


def line_rows(file: BinaryIO) -> Iterator[tuple[Payload, int]]:
    """Yield each row of JSON lines with the offset of its end. A line that holds no object is an empty row."""
    for line, is_complete in _lines(file):
        end = file.tell()
        if (row := _parse(line)) is not None:
            yield row, end
        elif is_complete:  # Otherwise the client is still writing it.
            for row in _salvage(line) or [{}]:
                yield row, end


def document_rows(file: BinaryIO) -> Iterator[Payload]:
    """Yield each object that lies directly in a JSON document, and the document's own fields before and after them."""
    outer, inner, depth, has_begun = bytearray(), bytearray(), 0, False
    for line, _ in _lines(file):
        position = 0
        for token in re.finditer(_STRING_OR_BRACE, line):
            if token[0] == b"{" and (depth := depth + 1) == 2:
                outer += line[position : token.start()] + b"null"
                position = token.start()
                if not has_begun:  # The end of a file may be missing.
                    has_begun = True
                    yield _parse(outer[outer.find(b"{") :] + b"]}") or {}
            elif token[0] == b"}" and (depth := depth - 1) == 1:
                yield _parse(inner + line[position : token.end()]) or {}
                inner.clear()
                position = token.end()
        if len(current := inner if depth > 1 else outer) < _MAX_ROW_BYTES:
            current += line[position:]
    yield _parse(outer[outer.find(b"{") : outer.rfind(b"}") + 1]) or {}


def _lines(file: BinaryIO) -> Iterator[tuple[bytes, bool]]:
    """Yield each line, and whether it ends with a line break."""
    while line := file.readline(_PIECE_BYTES):
        if len(line) < _PIECE_BYTES or line.endswith(b"\n"):
            yield line, line.endswith(b"\n")
            continue
        long_line = _LongLine()
        long_line.add(line)
        while line and not line.endswith(b"\n"):
            long_line.add(line := file.readline(_PIECE_BYTES))
        yield bytes(long_line.kept), bool(line)


class _LongLine:
    """Collects a line of JSON piece by piece, and keeps only the start of each string."""

    def __init__(self) -> None:
        self.kept = bytearray()
        self._body = re.compile(_STRING_BODY, re.DOTALL)
        self._room: int | None = None
        """How much more is kept of the current string. None between strings."""
        self._split_escape = b""

    def add(self, piece: bytes) -> None:
        data, position, self._split_escape = self._split_escape + piece, 0, b""
        while position < len(data) and len(self.kept) < _MAX_ROW_BYTES:
            if self._room is None:
                end = data.find(b'"', position) + 1
                self._room = _MAX_STRING_BYTES if end else None
                self.kept += data[position : end or None]
                position = end or len(data)
                continue
            cut = self._end_of_body(data, position, position + self._room)
            end = self._end_of_body(data, cut, len(data))
            self.kept += data[position:cut]
            if data[end : end + 1] != b'"':
                self._room = self._room - (cut - position) if cut == end else 0
                self._split_escape = data[end:]
                return
            self.kept += b'"'
            self._room, position = None, end + 1

    def _end_of_body(self, data: bytes, start: int, limit: int) -> int:
        """Return where a string's characters end, which is never inside an escape."""
        body = self._body.match(data, start, limit)
        return body.end() if body else start


def _parse(text: bytes | bytearray) -> Payload | None:
    try:
        row = json.loads(text.decode("utf-8-sig", errors="replace"), strict=False)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def _salvage(line: bytes) -> list[Payload]:
    """Return the whole rows at either end of a damaged line. After a crash, a client appends to the row it broke."""
    text, decoder = line.decode("utf-8-sig", errors="replace").strip(" \t\r\n\0"), json.JSONDecoder()
    rows, position = [], 0
    for _ in range(_MAX_SALVAGE_ATTEMPTS):
        if (start := text.find('{"', position)) < 0:
            break
        try:
            row, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            position = start + 1
        else:
            rows += [row] if start == 0 or position == len(text) else []
    return rows
