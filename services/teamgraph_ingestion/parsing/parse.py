"""Parses any text file into chunks and an outline. What no grammar reads in time is split as plain text."""

import re
import time
from bisect import bisect_left, bisect_right

from tree_sitter import Language, Parser, Tree

from teamgraph_contracts.parsed import Chunk, ParsedFile, Symbol
from teamgraph_core.mentions import code_mentions
from teamgraph_core.workspace.setup_files import without_instructions
from teamgraph_ingestion.parsing.chunking import split_syntax, split_text, to_chunks
from teamgraph_ingestion.parsing.languages import extension, grammar_for, load
from teamgraph_ingestion.parsing.markdown import parse_markdown
from teamgraph_ingestion.parsing.outline import read_outline

_MARKDOWN = frozenset({".md", ".markdown", ".mdx", ".mdc"})
_PROSE = frozenset({".rst", ".txt", ".adoc", ".org", ".rdoc", ".textile"})
_GO_MODULE = re.compile(rb'(?m)^module +"?([\w./~-]{1,200})')
_MAX_PARTS = 5000
"""The limit on each of symbols, imports and calls, so that an outline fits a message. All text stays searchable."""
_PARSE_LIMIT_S = 5.0
_READ_BYTES = 16_384


def parse_file(path: str, text: str) -> ParsedFile:
    """Parse a file whose lines end in a line feed alone."""
    text = without_instructions(text)
    if extension(path) in _MARKDOWN:
        return parse_markdown(path, text)
    source = text.encode(errors="replace")
    if not (grammar := grammar_for(path, text)):
        return _parse_plain_text(path, source)
    language, query = load(grammar)
    tree = _parse_tree(language, source)
    outline = read_outline(source, tree.root_node, query)
    spans = split_syntax(source, tree.root_node.children, (0, len(source)))
    return ParsedFile(
        path=path,
        language=grammar.language,
        kind="code",
        package=outline.package,
        chunks=_with_symbols(list(to_chunks(source, spans)), outline.symbols),
        symbols=outline.symbols[:_MAX_PARTS],
        imports=outline.imports[:_MAX_PARTS],
        calls=outline.calls[-_MAX_PARTS:],
    )


def _parse_tree(language: Language, source: bytes) -> Tree:
    """Parse until the time limit, and ignore the rest: recovering from syntax errors can take very long."""
    deadline = time.thread_time() + _PARSE_LIMIT_S
    return Parser(language).parse(
        lambda offset, _: source[offset : offset + _READ_BYTES] if time.thread_time() < deadline else b""
    )


def _parse_plain_text(path: str, source: bytes) -> ParsedFile:
    chunks = list(to_chunks(source, split_text(source, (0, len(source)))))
    if extension(path) in _PROSE and not path.endswith(("CMakeLists.txt", "requirements.txt")):
        chunks = [chunk._replace(mentions=tuple(code_mentions(chunk.text))) for chunk in chunks]
        return ParsedFile(path=path, language="text", kind="doc", chunks=chunks)
    # Go's imports start with the name that go.mod gives the folder.
    module = _GO_MODULE.search(source) if path.rpartition("/")[2] == "go.mod" else None
    package = module[1].decode() if module else ""
    return ParsedFile(path=path, language=extension(path)[1:20] or "text", kind="code", package=package, chunks=chunks)


def _with_symbols(chunks: list[Chunk], symbols: list[Symbol]) -> list[Chunk]:
    """Give each chunk the names that it defines, and the definition that it starts inside."""
    ordered = sorted(symbols, key=lambda symbol: symbol.start_line)
    starts = [symbol.start_line for symbol in ordered]
    named = []
    enclosing: list[Symbol] = []
    for chunk in chunks:
        first, last = bisect_left(starts, chunk.start_line), bisect_right(starts, chunk.end_line)
        enclosing = [symbol for symbol in enclosing if symbol.start_line < chunk.start_line <= symbol.end_line]
        names = dict.fromkeys(symbol.name for symbol in ordered[first:last] if symbol.name in chunk.text)
        named.append(chunk._replace(symbols=tuple(names), title=enclosing[-1].qualified if enclosing else ""))
        enclosing += ordered[first:last]
    return named
