"""Markdown by section, with the concepts it explains, the decision it records and the code it names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from teamgraph_contracts.parsed import Chunk, ParsedFile, Symbol
from teamgraph_core.mentions import code_mentions
from teamgraph_ingestion.parsing.chunking import chunks_at, cut_plainly
from teamgraph_ingestion.parsing.outline import SIGNATURE_CHARACTERS, digest

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(=+|--+)\s*")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_TERM = re.compile(
    r"^[ \t]*(?:[-*+] +)?(?:An? |The )?\*\*([^*\n]{2,60}?)(?::\*\*|\*\*(?::| [-—–] | is | are | means ))"
)
_ADR_PATH = re.compile(r"(?:^|/)(?:(?:adrs?|decisions|decision-records)/\d|adr[-_]?\d)[^/]*$", re.IGNORECASE)
_STATUS = re.compile(r"\bstatus\W{1,12}([a-z]+)", re.IGNORECASE)
_CONCEPT_HEADINGS = re.compile(r"glossary|concepts|terminology|definitions", re.IGNORECASE)
_SMALL_SECTION = 300
_MAX_CONCEPTS = 1000


@dataclass
class _Section:
    headings: tuple[str, ...]
    start_line: int
    lines: list[str]

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def parse_markdown(path: str, text: str) -> ParsedFile:
    sections = list(_sections(text.split("\n")))
    symbols = [*_decision(path, text, sections), *(concept for section in sections for concept in _concepts(section))]
    chunks = [chunk for section in _joined(sections) for chunk in _chunks(section)]
    return ParsedFile(path=path, language="markdown", kind="doc", chunks=chunks, symbols=symbols[:_MAX_CONCEPTS])


def _sections(lines: list[str]) -> Iterator[_Section]:
    trail: dict[int, str] = {}
    start = 0
    for index, level, heading in _headings(lines):
        if index > start:
            yield _Section(tuple(trail.values()), start + 1, lines[start:index])
        trail = {above: name for above, name in trail.items() if above < level} | {level: heading[:100]}
        start = index
    yield _Section(tuple(trail.values()), start + 1, lines[start:])


def _headings(lines: list[str]) -> Iterator[tuple[int, int, str]]:
    """The index, level and text of each heading outside code blocks and front matter."""
    rules = [index for index, line in enumerate(lines) if line.rstrip() == "---"]
    body = rules[1] + 1 if len(rules) > 1 and rules[0] == 0 else 0
    fence = ""
    for index, line in enumerate(lines[body:], body):
        marker = _FENCE.match(line)
        if fence:
            fence = "" if marker and marker[1].startswith(fence) else fence
        elif marker:
            fence = "" if marker[1] in line[marker.end() :] else marker[1]
        elif heading := _HEADING.match(line):
            yield index, len(heading[1]), heading[2].rstrip("# \t") or heading[2]
        elif index > body and _UNDERLINE.fullmatch(line) and lines[index - 1][:1].isalnum():
            yield index - 1, 1 if "=" in line else 2, lines[index - 1].strip()


def _joined(sections: list[_Section]) -> Iterator[_Section]:
    """A section too small to be found by itself takes in the next one."""
    held: _Section | None = None
    for section in sections:
        if held:
            inside = section.headings[: len(held.headings)] == held.headings
            section = _Section((section if inside else held).headings, held.start_line, held.lines + section.lines)
        held = section if len(section.text) < _SMALL_SECTION else None
        if not held:
            yield section
    if held:
        yield held


def _chunks(section: _Section) -> Iterator[Chunk]:
    source = section.text.encode(errors="replace")
    title = " > ".join(heading for heading, _ in groupby(section.headings))
    for chunk in chunks_at(source, cut_plainly(source, (0, len(source))), section.start_line):
        yield chunk._replace(title=title, mentions=tuple(code_mentions(chunk.text)))


def _decision(path: str, text: str, sections: list[_Section]) -> Iterator[Symbol]:
    if _ADR_PATH.search(path):
        title = next((section.headings[0] for section in sections if section.headings), path.rpartition("/")[2])
        status = _STATUS.search(text)
        summary = f"{title} ({status[1].lower()})" if status else title
        yield Symbol("ADR", title, "", 1, text.count("\n") + 1, summary, digest(text.encode(errors="replace")))


def _concepts(section: _Section) -> Iterator[Symbol]:
    """A heading in a glossary, and a bold term that opens its own definition."""
    if len(section.headings) > 1 and _CONCEPT_HEADINGS.search(section.headings[-2]):
        yield _concept(section.headings[-1], section.start_line, section.lines)
    for offset, line in enumerate(section.lines):
        if "**" in line and (term := _TERM.match(line)):
            yield _concept(term[1], section.start_line + offset, [line])


def _concept(name: str, line: int, lines: list[str]) -> Symbol:
    text = " ".join(" ".join(lines).split())
    end = line + len(lines) - 1
    return Symbol(
        "Concept", name.strip("`"), "", line, end, text[:SIGNATURE_CHARACTERS], digest(text.encode(errors="replace"))
    )
