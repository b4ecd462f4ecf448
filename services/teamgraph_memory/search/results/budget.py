"""Fits hits into a budget. Long texts are cut to their best part before any hit is dropped."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from itertools import accumulate, groupby

from teamgraph_contracts.operations.search import Hit, NearbyTurn
from teamgraph_memory.index.terms import terms

CHARS_PER_TOKEN = 4
_MIN_TEXT_CHARS = 240
_MIN_NEARBY_CHARS = 120
_PIECE = re.compile(r"[^\n]{1,160}(?:\n|\Z)|[^\n]{1,160} |[^\n]{1,160}|\n")


def fit(hits: Sequence[Hit], budget_chars: int, query_terms: Collection[int]) -> list[Hit]:
    """Keep as many of the first hits as have room, measured as JSON. The turns shown with a hit stay or go with it."""
    if hits and _min_size(hits[0]) > budget_chars:
        hits = [_with_fewest_turns(hits[0]), *hits[1:]]
    fitting = bisect_right(list(accumulate(map(_min_size, hits))), budget_chars)
    kept = hits[: max(1, fitting)]
    sizes = [_json_size(hit.text) for hit in kept] + [_json_size(turn.text) for hit in kept for turn in _nearby(hit)]
    room = budget_chars - sum(map(_labels_size, kept))
    longest = _max_text_size(sizes, room)
    if room < 0 or (any(sizes) and not longest):
        return []
    return [_truncated(hit, longest, query_terms) for hit in kept]


def _nearby(hit: Hit) -> list[NearbyTurn]:
    return [*(hit.preceded_by or ()), *(hit.followed_by or ())]


def _labels_size(hit: Hit) -> int:
    """Return the size of a hit without its texts, with room for each to be marked as cut."""
    bare = _with_nearby(hit, lambda turn: turn.replace(text="", cut=True))
    return len(bare.replace(text="", cut=True).to_json())


def _min_size(hit: Hit) -> int:
    nearby = sum(min(_json_size(turn.text), _MIN_NEARBY_CHARS) for turn in _nearby(hit))
    return _labels_size(hit) + min(_json_size(hit.text), _MIN_TEXT_CHARS) + nearby


def _with_fewest_turns(hit: Hit) -> Hit:
    """Keep only the last turn of the next two speakers' runs: an answer, and the reaction to it."""
    runs = [list(run) for _, run in groupby(hit.followed_by or (), key=lambda turn: turn.speaker)]
    return hit.replace(preceded_by=None, followed_by=[run[-1] for run in runs[:2]] or None)


def _with_nearby(hit: Hit, change: Callable[[NearbyTurn], NearbyTurn]) -> Hit:
    if not _nearby(hit):
        return hit
    before, after = (list(map(change, turns)) if turns else None for turns in (hit.preceded_by, hit.followed_by))
    return hit.replace(preceded_by=before, followed_by=after)


def _truncated(hit: Hit, size: int, query_terms: Collection[int]) -> Hit:
    def truncated_turn(turn: NearbyTurn) -> NearbyTurn:
        if _json_size(turn.text) <= size:
            return turn
        # A verdict or an answer comes first in its turn, and often has none of the query's words.
        return turn.replace(text=_best_excerpt(turn.text, size, ())[0], cut=True)

    hit = _with_nearby(hit, truncated_turn)
    if _json_size(hit.text) <= size:
        return hit
    text, lines_before = _best_excerpt(hit.text, size, query_terms)
    if hit.start_line is None:
        return hit.replace(text=text, cut=True)
    first = hit.start_line + lines_before
    return hit.replace(text=text, cut=True, start_line=first, end_line=first + text.count("\n"))


def _json_size(text: str) -> int:
    return len(text) + sum(map(text.count, '\n\r\t"\\'))


def _max_text_size(sizes: Sequence[int], room: int) -> int:
    """Return the greatest size at which all texts, each cut to it, fit the room."""
    for shorter, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - shorter)):
            return max(share, 0)
        room -= size
    return max(sizes, default=0)


def _best_excerpt(text: str, size: int, query_terms: Collection[int]) -> tuple[str, int]:
    """Return the run of lines that contains the most of the query's words, and how many lines precede it."""
    pieces: list[str] = _PIECE.findall(text)
    matched = [set(terms(piece)).intersection(query_terms) for piece in pieces]
    best, most = slice(0, 0), -1
    end = used = 0
    for start, piece in enumerate(pieces):
        while end < len(pieces) and (end == start or used + _json_size(pieces[end]) <= size):
            used += _json_size(pieces[end])
            end += 1
        if (start == 0 or matched[start]) and (count := len(set().union(*matched[start:end]))) > most:
            best, most = slice(start, end), count
        used -= _json_size(piece)
    run = "".join(pieces[best])[:size]
    while (excess := _json_size(run) - size) > 0:
        run = run[: -(excess + 1) // 2]  # An escaped character takes two.
    return run.rstrip(), "".join(pieces[: best.start]).count("\n")
