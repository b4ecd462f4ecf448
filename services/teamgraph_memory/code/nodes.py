"""Turns a parsed file into the nodes and edges that it owns."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from teamgraph_contracts.operations.indexing import FileVersion
from teamgraph_contracts.parsed import Chunk, ParsedFile, Symbol
from teamgraph_core.mentions import code_mentions
from teamgraph_memory.code.outlines import Definition, Outline, Place, References, digest_of, stem, words
from teamgraph_memory.store.port import Edge, Node, Properties

STRUCTURE = ("PART_OF", "DEFINED_IN", "CONTAINS", "DEFINES")
"""The edges that follow from one file alone."""


@dataclass(frozen=True)
class FileGraph:
    outline: Outline
    nodes: list[Node]
    edges: list[Edge]


def file_graph(place: Place, version: FileVersion, received: int) -> FileGraph:
    parsed = version.parsed
    symbols = _merge_overloads(parsed.symbols)
    chunks = dict(_with_ids(place, parsed.chunks))
    references = References(list(parsed.calls), _mentions(place, chunks, symbols))
    outline = Outline(
        place,
        received,
        version.hash,
        digest_of(chunk.text for chunk in parsed.chunks),
        parsed.language,
        parsed.package,
        {name: Definition(each.label, each.name, each.digest, each.bases) for name, each in symbols.items()},
        tuple(parsed.imports),
        tuple(_referenced_words(parsed, references)),
    )
    nodes = [
        outline.to_node(references),
        _node(place, place.file_id, "File", {"hash": version.hash, "language": parsed.language, "chunks": len(chunks)}),
        *(_chunk_node(place, id, chunk, parsed) for id, chunk in chunks.items()),
        *(_symbol_node(place, symbol) for symbol in symbols.values()),
    ]
    has_module = parsed.kind == "code" and bool(symbols or parsed.calls or parsed.imports)
    if has_module:
        nodes.append(_node(place, place.symbol_id(""), "Module", {"name": stem(place.path)}))
    return FileGraph(outline, nodes, list(_structure(place, chunks, symbols, has_module)))


def tombstone(place: Place, received: int) -> FileGraph:
    """Return an overlay's record that its checkout lacks a tracked file."""
    outline = Outline(place, received)
    nodes = [outline.to_node(References([], {})), _node(place, place.file_id, "File", {"deleted": True})]
    return FileGraph(outline, nodes, [])


def _merge_overloads(symbols: Sequence[Symbol]) -> dict[str, Symbol]:
    """Return one symbol for each name: the longest overload, with a digest that changes when any overload does."""
    overloads = defaultdict(list)
    for symbol in symbols:
        overloads[symbol.qualified].append(symbol)
    return {
        name: max(same, key=lambda each: each.end_line - each.start_line)._replace(
            digest=digest_of(each.digest for each in same)
        )
        for name, same in overloads.items()
    }


def _with_ids(place: Place, chunks: Sequence[Chunk]) -> Iterator[tuple[str, Chunk]]:
    """Give each chunk an id from its text, which therefore survives edits elsewhere in the file."""
    seen: Counter[str] = Counter()
    for chunk in chunks:
        yield place.chunk_id(chunk.text, seen[chunk.text]), chunk
        seen[chunk.text] += 1


def _mentions(place: Place, chunks: dict[str, Chunk], symbols: dict[str, Symbol]) -> dict[str, list[str]]:
    mentions = {id: list(chunk.mentions) for id, chunk in chunks.items() if chunk.mentions}
    in_whole_file = list(dict.fromkeys(name for names in mentions.values() for name in names))
    for name, symbol in symbols.items():
        if symbol.label in ("ADR", "Concept"):
            mentions[place.symbol_id(name)] = (
                in_whole_file if symbol.label == "ADR" else code_mentions(symbol.signature)
            )
    return mentions


def _referenced_words(parsed: ParsedFile, references: References) -> list[str]:
    names = [
        *(name for call in parsed.calls for name in (call.receiver, call.name)),
        *(name for each in parsed.imports for name in (each.module, each.member)),
        *(name for symbol in parsed.symbols for name in (*symbol.bases, symbol.owner)),
        *(name for mentioned in references.mentions.values() for name in mentioned),
    ]
    if any(not each.module.strip("./") or each.module.startswith(("super", "crate")) for each in parsed.imports):
        # Such an import names a file by where it lies, not by a word.
        names += [parsed.path.rpartition("/")[0], "lib main index __init__"]
    return sorted(words(names))


def _node(place: Place, id: str, label: str, props: Properties) -> Node:
    all_props = {"path": place.path, "checkout": place.checkout, **props}
    return Node(id, label, {name: value for name, value in all_props.items() if value})


def _chunk_node(place: Place, id: str, chunk: Chunk, parsed: ParsedFile) -> Node:
    props = {
        "kind": parsed.kind,
        "language": parsed.language,
        "parent": place.file_id,
        "text": chunk.text,
        "title": chunk.title,
        "start_line": chunk.start_line,
        "end_line": chunk.end_line,
        "symbols": list(chunk.symbols),
    }
    return _node(place, id, "Chunk", props)


def _symbol_node(place: Place, symbol: Symbol) -> Node:
    props = {
        "name": symbol.name,
        "qualified": symbol.qualified,
        "signature": symbol.signature,
        "start_line": symbol.start_line,
        "end_line": symbol.end_line,
    }
    return _node(place, place.symbol_id(symbol.qualified), symbol.label, props)


def _structure(place: Place, chunks: dict[str, Chunk], symbols: dict[str, Symbol], has_module: bool) -> Iterator[Edge]:
    file_id, chunk_ids = place.file_id, list(chunks)
    starts = [chunk.start_line for chunk in chunks.values()]
    ids = {name: place.symbol_id(name) for name in ("", *symbols)}
    yield from (Edge(id, "PART_OF", file_id) for id in chunks)
    if has_module:
        yield Edge(ids[""], "DEFINED_IN", file_id)
    for name, symbol in symbols.items():
        yield Edge(ids[name], "DEFINED_IN", file_id)
        yield Edge(chunk_ids[max(bisect_right(starts, symbol.start_line) - 1, 0)], "DEFINES", ids[name])
        if has_module:
            yield Edge(ids.get(symbol.owner, ids[""]), "CONTAINS", ids[name])
