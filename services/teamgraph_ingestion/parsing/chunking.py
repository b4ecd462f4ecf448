"""Where to cut a file. A span is a range of bytes; the spans of a file cover it, in order."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from tree_sitter import Node

from teamgraph_contracts.parsed import Chunk

Span = tuple[int, int]

CHUNK_BYTES = 1500
MAX_BYTES = 2000
_FRAGMENT_BYTES = 200
"""Too little to be found by itself, such as a class's first line or closing brace: it joins a full neighbour."""
_MAX_DEPTH = 40
_PREAMBLES = frozenset({"comment", "line_comment", "block_comment", "decorator", "attribute_item", "attribute_list"})
_SEPARATORS = (b"\n\n", b"\n", b". ", b" ", b",")


def cut_at_syntax(source: bytes, nodes: Sequence[Node], span: Span, depth: int = 0) -> list[Span]:
    """Cut between the sibling nodes that fill a span, and inside one only when it is too large by itself."""
    if span[1] - span[0] <= CHUNK_BYTES:
        return [span]
    if not nodes or depth > _MAX_DEPTH:
        return cut_plainly(source, span)
    spans: list[Span] = []
    for piece, members in _pieces(source, nodes, span):
        if piece[1] - piece[0] <= CHUNK_BYTES:
            spans.append(piece)
        else:
            inner = [part for member in members for part in _opened(member)]
            spans += _with_heading(cut_at_syntax(source, inner if inner != members else [], piece, depth + 1))
    return _merged(spans)


def cut_plainly(source: bytes, span: Span) -> list[Span]:
    """Cut at blank lines, else at line ends, else between words, else between characters."""
    start, end = span
    spans = []
    while end - start > CHUNK_BYTES + _FRAGMENT_BYTES:
        cut = _last_break(source, start + CHUNK_BYTES // 3, start + CHUNK_BYTES)
        spans.append((start, cut))
        start = cut
    return [*spans, (start, end)]


def _merged(spans: Iterable[Span]) -> list[Span]:
    """Join neighbours while they fit in a chunk."""
    merged: list[Span] = []
    for start, end in spans:
        if merged and _fit(merged[-1][1] - merged[-1][0], end - start):
            merged[-1] = (merged[-1][0], end)
        else:
            merged.append((start, end))
    return merged


def chunks_at(source: bytes, spans: Iterable[Span], first_line: int = 1) -> Iterator[Chunk]:
    """The text and lines of consecutive spans, without the blank lines around them."""
    line = first_line
    for start, end in spans:
        raw = source[start:end].decode(errors="replace")
        if content := raw.strip():
            indent_from = raw.rfind("\n", 0, len(raw) - len(raw.lstrip())) + 1
            start_line = line + raw.count("\n", 0, indent_from)
            yield Chunk(raw[indent_from:].rstrip(), start_line, start_line + content.count("\n"))
        line += raw.count("\n")


def _with_heading(spans: list[Span]) -> list[Span]:
    """Keep a definition's signature with the start of its body, not with the definition before it."""
    if len(spans) > 1 and spans[0][1] - spans[0][0] < 2 * _FRAGMENT_BYTES and spans[1][1] - spans[0][0] <= MAX_BYTES:
        return [(spans[0][0], spans[1][1]), *spans[2:]]
    return spans


def _fit(first: int, second: int) -> bool:
    slack = _FRAGMENT_BYTES if min(first, second) < _FRAGMENT_BYTES else 0
    return first + second <= CHUNK_BYTES + slack


def _pieces(source: bytes, nodes: Sequence[Node], span: Span) -> Iterator[tuple[Span, list[Node]]]:
    """Group nodes by the line they begin. Comments and decorators stay with what they precede."""
    starts, groups = [span[0]], [[nodes[0]]]
    for previous, node in pairwise(nodes):
        gap_start = max(previous.end_byte - 1, previous.start_byte)
        line_start = source.rfind(b"\n", gap_start, node.start_byte) + 1
        attached = previous.type in _PREAMBLES and source.count(b"\n", gap_start, node.start_byte) < 2
        if starts[-1] < line_start < span[1] and not attached:
            starts.append(line_start)
            groups.append([node])
        else:
            groups[-1].append(node)
    return zip(pairwise([*starts, span[1]]), groups, strict=True)


def _opened(node: Node) -> list[Node]:
    """A node's children, if it is large enough to be worth cutting."""
    large = node.end_byte - node.start_byte > CHUNK_BYTES // 2 and node.type not in _PREAMBLES
    return (node.children if large else None) or [node]


def _last_break(source: bytes, earliest: int, latest: int) -> int:
    for separator in _SEPARATORS:
        if (found := source.rfind(separator, earliest, latest)) >= 0:
            return found + len(separator)
    while source[latest] & 0xC0 == 0x80:  # inside a UTF-8 character
        latest -= 1
    return latest
