"""Turns a chunk into a pointer: lines, and a signature or heading. Only a certain hit is quoted."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from teamgraph_contracts.operations.search import Hit
from teamgraph_core.excerpts import one_line, shortened
from teamgraph_memory.code.outlines import Place
from teamgraph_memory.index.terms import terms
from teamgraph_memory.search.engine import Found
from teamgraph_memory.search.results.boilerplate import code_lines, import_lines, is_licence, prose_lines
from teamgraph_memory.store.port import GraphStore, Node

_LABEL_CHARS = 90
_QUOTED_LINES = 12
_NAME_WEIGHT = 2
"""A word of the prompt counts this much more in a definition's name, or in a heading, than in the lines below."""
_HEADING = re.compile(r" {0,3}#{1,6}[ \t]+(\S.*)")
_UNDERLINE = re.compile(r"([=~^-])\1{2,}\s*")
_FENCE = re.compile(r"\s*(?:```|~~~)")


class _Part(NamedTuple):
    """A definition, a section, or code outside any definition."""

    start_line: int
    end_line: int
    label: str
    name: str
    lines: Sequence[int]
    """The indexes of the chunk's lines that belong to it."""
    owner: str = ""


async def definitions_in(store: GraphStore, chunks: Sequence[Found]) -> dict[str, list[Node]]:
    """Read the definitions that begin in each chunk, the one that it starts inside, and the one that was named."""
    code = {found.node.id: found for found in chunks if found.node.props["kind"] == "code"}
    ids: dict[str, list[str]] = defaultdict(list)
    for edge in await store.edges(list(code), "out", ["DEFINES"]) if code else ():
        ids[edge.source].append(edge.target)
    for chunk_id, found in code.items():
        props = found.node.props
        if enclosing := props.get("title"):
            file = Place(found.node.partition, props.get("checkout", ""), props["path"])
            ids[chunk_id].append(file.symbol_id(enclosing))
        if found.rank.symbol:
            ids[chunk_id].append(found.rank.symbol)
    nodes = await store.get([symbol for symbols in ids.values() for symbol in symbols]) if ids else {}
    return {chunk_id: [nodes[each] for each in symbols if each in nodes] for chunk_id, symbols in ids.items()}


def pointer(
    chunk: Hit, definitions: Sequence[Node], query_terms: Collection[int], *, named: str = "", quote_chars: int = 0
) -> Hit:
    """Narrow a chunk to the part that best fits the query, or to the definition with the id `named`.

    The text becomes that part's signature or heading, or with `quote_chars` an excerpt of up to that length.
    """
    lines, first = chunk.text.split("\n"), chunk.start_line or 1
    matched = [set(terms(line)).intersection(query_terms) for line in lines]
    if is_licence(chunk.path or ""):
        parts = []
    elif chunk.kind == "doc":
        parts = _sections(lines, first, chunk.title or "", matched)
    else:
        own = [each for each in definitions if each.props.get("path") == chunk.path and "start_line" in each.props]
        asked = [_definition(each, ()) for each in own if each.id == named]
        parts = asked or _code_parts(lines, first, own, matched)
    if not parts:
        return chunk.replace(text="", title=None, start_line=None, end_line=None, cut=True)
    part = _best(parts, matched, query_terms)
    label = shortened(one_line(part.label).rstrip(" {:"), _LABEL_CHARS)
    if quote_chars and (quoted := _excerpt(part, lines, first, matched, quote_chars)):
        start, end = first + quoted[0], first + quoted[-1]
        text = shortened(textwrap.dedent("\n".join(lines[quoted[0] : quoted[-1] + 1])), quote_chars)
        title = label if start > part.start_line or (chunk.kind == "doc" and label not in text) else part.owner
        return chunk.replace(text=text, title=title or None, start_line=start, end_line=end, cut=True)
    owner = part.owner or None
    return chunk.replace(text=label, title=owner, start_line=part.start_line, end_line=part.end_line, cut=True)


def _best(parts: Sequence[_Part], matched: Sequence[set[int]], query_terms: Collection[int]) -> _Part:
    """Choose the part with the most of the query's words. A word that many parts have counts for less."""
    found = [{term for index in part.lines for term in matched[index]} for part in parts]
    document_frequency = Counter(term for in_part in found for term in in_part)

    def score(at: int) -> float:
        in_name = set(terms(parts[at].name)).intersection(query_terms)
        shares = {term: 1 / (document_frequency[term] or 1) for term in found[at] | in_name}
        return sum(shares.values()) + _NAME_WEIGHT * sum(shares[term] for term in in_name)

    return parts[max(range(len(parts)), key=score)]


def _definition(symbol: Node, lines: Sequence[int]) -> _Part:
    props = symbol.props
    owner = props["qualified"].removesuffix(props["name"]).rstrip(".")
    # A Python signature is stored with any comment that opens the body.
    label = props.get("signature", props["name"]).partition(": #")[0]
    return _Part(props["start_line"], props["end_line"], label, props["name"], lines, owner)


def _code_parts(lines: Sequence[str], first: int, symbols: Sequence[Node], matched: Sequence[set[int]]) -> list[_Part]:
    """Give each line to the innermost definition around it. The best line outside all of them comes last."""
    owners: dict[int, str] = {}
    imported = import_lines(lines)
    real = set(code_lines(lines))
    for symbol in sorted(symbols, key=lambda each: each.props["start_line"] - each.props["end_line"]):
        start, end = symbol.props["start_line"] - first, symbol.props["end_line"] - first
        # The comments and decorators just above a definition describe it.
        while 0 < start < len(lines) and (above := lines[start - 1].strip()) and start - 1 not in imported:
            if start - 1 in real and not above.startswith("@"):
                break
            start -= 1
        owners |= dict.fromkeys(range(max(start, 0), min(end + 1, len(lines))), symbol.id)
    parts = [
        _definition(symbol, owned)
        for symbol in sorted(symbols, key=lambda each: each.props["start_line"])
        if (owned := [index for index, owner in owners.items() if owner == symbol.id])
    ]
    if outside := sorted(real - owners.keys()):
        start = end = max(outside, key=lambda index: len(matched[index]))
        while end + 1 < len(lines) and lines[end + 1].strip() and end + 1 not in owners and end + 1 not in imported:
            end += 1
        parts.append(_Part(first + start, first + end, lines[start], "", [start]))
    return parts


def _sections(lines: Sequence[str], first: int, title: str, matched: Sequence[set[int]]) -> list[_Part]:
    """Split a document's chunk at its headings. What precedes them has the chunk's title, or else its best line."""
    headings = {0: ""} | _headings(lines)
    real = prose_lines(lines)
    parts = []
    for start, end in zip(headings, [*list(headings)[1:], len(lines)], strict=True):
        if own := [index for index in real if start <= index < end]:
            heading = headings[start] or (title.rpartition(" > ")[2] if len(headings) == 1 else "")
            label = heading or lines[max(own, key=lambda index: len(matched[index]))]
            parts.append(_Part(first + own[0], first + own[-1], label, heading, own))
    return parts


def _headings(lines: Sequence[str]) -> dict[int, str]:
    """Find Markdown's and reStructuredText's headings outside code blocks, by index."""
    found = {}
    is_fenced = False
    for index, line in enumerate(lines):
        if not is_fenced and index and _UNDERLINE.fullmatch(line) and lines[index - 1][:1].isalnum():
            found[index - 1] = lines[index - 1].strip()
        elif _FENCE.match(line):
            is_fenced = not is_fenced
        elif not is_fenced and (heading := _HEADING.match(line)):
            found[index] = heading[1].rstrip("# \t")
    return found


def _excerpt(part: _Part, lines: Sequence[str], first: int, matched: Sequence[set[int]], chars: int) -> list[int]:
    """Choose the part's run of lines that contains most of the query's words, and of equal ones the most centred."""
    inside = range(max(part.start_line - first, 0), min(part.end_line - first + 1, len(lines)))
    quotable = set(prose_lines(lines))
    windows = []
    for start in filter(quotable.__contains__, inside):
        window, size = [start], len(lines[start])
        for index in range(start + 1, min(start + _QUOTED_LINES, inside.stop)):
            size += len(lines[index]) + 1
            if size > chars:
                break
            if lines[index].strip():
                window.append(index)
        windows.append(window)

    def score(window: list[int]) -> tuple[int, bool, int]:
        matching = [index for index in window if matched[index]] or window
        margin = min(matching[0] - window[0], window[-1] - matching[-1])
        return len({term for index in window for term in matched[index]}), window is windows[0], margin

    return max(windows, key=score, default=[])
