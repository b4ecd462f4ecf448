"""Fits hits into a budget. Long texts are cut to their best part before any hit is dropped."""

import re
from collections.abc import Collection, Sequence

from teamgraph_contracts.operations.search import Hit
from teamgraph_memory.index.terms import terms

CHARS_PER_TOKEN = 4
_SHORTEST_CUT = 240
_CUT_LABEL = len(',"cut":true')
_PIECE = re.compile(r"[^\n]{1,160}(?:\n|\Z)|[^\n]{1,160} |[^\n]{1,160}|\n")


def fit(hits: Sequence[Hit], budget_chars: int, query_terms: Collection[int]) -> list[Hit]:
    """As many of the first hits as have room, measured as JSON."""
    labels = [len(hit.replace(text="").to_json()) + _CUT_LABEL for hit in hits]
    sizes = [_size(hit.text) for hit in hits]
    count = len(hits)
    while count > 1 and sum(labels[:count]) + sum(min(s, _SHORTEST_CUT) for s in sizes[:count]) > budget_chars:
        count -= 1
    longest = _level(sizes[:count], budget_chars - sum(labels[:count]))
    fitted = (_cut(hit, longest, query_terms) if _size(hit.text) > longest else hit for hit in hits[:count])
    return [hit for hit in fitted if hit.text]


def _size(text: str) -> int:
    return len(text) + sum(map(text.count, '\n\r\t"\\'))


def _level(sizes: Sequence[int], room: int) -> int:
    """The greatest size at which all texts, each cut to it, fit the room."""
    for shorter, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - shorter)):
            return max(share, 0)
        room -= size
    return max(sizes, default=0)


def _cut(hit: Hit, size: int, query_terms: Collection[int]) -> Hit:
    """The run of lines that holds the most of the query's words."""
    pieces: list[str] = _PIECE.findall(hit.text)
    matched = [set(terms(piece)).intersection(query_terms) for piece in pieces]
    best, most = slice(0, 0), -1
    end = used = 0
    for start, piece in enumerate(pieces):
        while end < len(pieces) and (end == start or used + _size(pieces[end]) <= size):
            used += _size(pieces[end])
            end += 1
        if (start == 0 or matched[start]) and (count := len(set().union(*matched[start:end]))) > most:
            best, most = slice(start, end), count
        used -= _size(piece)
    text = "".join(pieces[best])[:size].rstrip()
    if hit.start_line is None:
        return hit.replace(text=text, cut=True)
    first = hit.start_line + "".join(pieces[: best.start]).count("\n")
    return hit.replace(text=text, cut=True, start_line=first, end_line=first + text.count("\n"))
