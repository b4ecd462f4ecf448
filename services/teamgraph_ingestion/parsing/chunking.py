"""Splits a file into chunks. A span is a range of bytes; the spans of a file cover it, in order."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from tree_sitter import Node

from teamgraph_contracts.parsed import Chunk

Span = tuple[int, int]

CHUNK_BYTES = 1500
MAX_BYTES = 2000
_FRAGMENT_BYTES = 200
"""A shorter span, such as a class's first line or closing brace, joins its neighbour even if that is full."""
_MAX_DEPTH = 40
_LEADING_NODE_TYPES = frozenset(
    {"comment", "line_comment", "block_comment", "decorator", "attribute_item", "attribute_list"}
)
_SEPARATORS = (b"\n\n", b"\n", b". ", b" ", b",")


def split_syntax(source: bytes, nodes: Sequence[Node], span: Span, depth: int = 0) -> list[Span]:
    """Split between the sibling nodes that fill a span, and inside one only when it is too large by itself."""
    if span[1] - span[0] <= CHUNK_BYTES:
        return [span]
    if not nodes or depth > _MAX_DEPTH:
        return split_text(source, span)
    spans: list[Span] = []
    for piece, members in _group_by_line(source, nodes, span):
        if piece[1] - piece[0] <= CHUNK_BYTES:
            spans.append(piece)
        else:
            inner = [part for member in members for part in _expand(member)]
            spans += _attach_signature(split_syntax(source, inner if inner != members else [], piece, depth + 1))
    return _merge_neighbours(spans)


def split_text(source: bytes, span: Span) -> list[Span]:
    """Split at blank lines, else at line ends, else between words, else between characters."""
    start, end = span
    spans = []
    while end - start > CHUNK_BYTES + _FRAGMENT_BYTES:
        cut = _last_break(source, start + CHUNK_BYTES // 3, start + CHUNK_BYTES)
        spans.append((start, cut))
        start = cut
    return [*spans, (start, end)]


def _merge_neighbours(spans: Iterable[Span]) -> list[Span]:
    """Join neighbours while they fit in a chunk."""
    merged: list[Span] = []
    for start, end in spans:
        if merged and _fit_together(merged[-1][1] - merged[-1][0], end - start):
            merged[-1] = (merged[-1][0], end)
        else:
            merged.append((start, end))
    return merged


def to_chunks(source: bytes, spans: Iterable[Span], first_line: int = 1) -> Iterator[Chunk]:
    """Yield a chunk for each span, without the blank lines around them."""
    line = first_line
    for start, end in spans:
        raw = source[start:end].decode(errors="replace")
        if content := raw.strip():
            indent_from = raw.rfind("\n", 0, len(raw) - len(raw.lstrip())) + 1
            start_line = line + raw.count("\n", 0, indent_from)
            yield Chunk(raw[indent_from:].rstrip(), start_line, start_line + content.count("\n"))
        line += raw.count("\n")


def _attach_signature(spans: list[Span]) -> list[Span]:
    """Keep a definition's signature with the start of its body, not with the definition before it."""
    if len(spans) > 1 and spans[0][1] - spans[0][0] < 2 * _FRAGMENT_BYTES and spans[1][1] - spans[0][0] <= MAX_BYTES:
        return [(spans[0][0], spans[1][1]), *spans[2:]]
    return spans


def _fit_together(first: int, second: int) -> bool:
    slack = _FRAGMENT_BYTES if min(first, second) < _FRAGMENT_BYTES else 0
    return first + second <= CHUNK_BYTES + slack


def _group_by_line(source: bytes, nodes: Sequence[Node], span: Span) -> Iterator[tuple[Span, list[Node]]]:
    """Group nodes by the line they begin. Comments and decorators stay with what they precede."""
    starts, groups = [span[0]], [[nodes[0]]]
    for previous, node in pairwise(nodes):
        gap_start = max(previous.end_byte - 1, previous.start_byte)
        line_start = source.rfind(b"\n", gap_start, node.start_byte) + 1
        attached = previous.type in _LEADING_NODE_TYPES and source.count(b"\n", gap_start, node.start_byte) < 2
        if starts[-1] < line_start < span[1] and not attached:
            starts.append(line_start)
            groups.append([node])
        else:
            groups[-1].append(node)
    return zip(pairwise([*starts, span[1]]), groups, strict=True)


def _expand(node: Node) -> list[Node]:
    """Return a node's children if it is large enough to split, and otherwise the node."""
    large = node.end_byte - node.start_byte > CHUNK_BYTES // 2 and node.type not in _LEADING_NODE_TYPES
    return node.children if large and node.children else [node]


def _last_break(source: bytes, earliest: int, latest: int) -> int:
    for separator in _SEPARATORS:
        if (found := source.rfind(separator, earliest, latest)) >= 0:
            return found + len(separator)
    while source[latest] & 0xC0 == 0x80:  # inside a UTF-8 character
        latest -= 1
    return latest
