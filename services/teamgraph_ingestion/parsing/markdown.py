"""Splits Markdown by section, and finds the concepts it explains, the decision it records and the code it names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from teamgraph_contracts.parsed import Chunk, ParsedFile, Symbol
from teamgraph_core.mentions import code_mentions
from teamgraph_ingestion.parsing.chunking import split_text, to_chunks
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
_SMALL_SECTION_CHARS = 300
_MAX_CONCEPTS = 1000


@dataclass
class _Section:
    headings: tuple[str, ...]
    start_line: int
    lines: list[str]
    is_empty: bool
    """Whether it holds only its heading, or only front matter."""

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def parse_markdown(path: str, text: str) -> ParsedFile:
    sections = list(_sections(text.split("\n")))
    symbols = [*_decision(path, text, sections), *(concept for section in sections for concept in _concepts(section))]
    chunks = [chunk for group in _group_small_sections(sections) for chunk in _chunks(group)]
    return ParsedFile(path=path, language="markdown", kind="doc", chunks=chunks, symbols=symbols[:_MAX_CONCEPTS])


def _sections(lines: list[str]) -> Iterator[_Section]:
    breadcrumb: dict[int, str] = {}
    start = 0
    for index, level, heading in _headings(lines):
        if index > start:
            yield _section(tuple(breadcrumb.values()), start + 1, lines[start:index])
        breadcrumb = {above: name for above, name in breadcrumb.items() if above < level} | {level: heading[:100]}
        start = index
    yield _section(tuple(breadcrumb.values()), start + 1, lines[start:])


def _section(headings: tuple[str, ...], start_line: int, lines: list[str]) -> _Section:
    body = lines[1:] if headings else lines[_front_matter_length(lines) :]
    is_empty = all(not line.strip() or _UNDERLINE.fullmatch(line) for line in body)
    return _Section(headings, start_line, lines, is_empty)


def _front_matter_length(lines: list[str]) -> int:
    rules = [index for index, line in enumerate(lines) if line.rstrip() == "---"]
    return rules[1] + 1 if len(rules) > 1 and rules[0] == 0 else 0


def _headings(lines: list[str]) -> Iterator[tuple[int, int, str]]:
    """Yield the index, level and text of each heading outside code blocks and front matter."""
    body = _front_matter_length(lines)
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


def _group_small_sections(sections: list[_Section]) -> Iterator[list[_Section]]:
    """Group neighbouring sections that are too small to be found by themselves. Any other stands alone."""
    small: list[_Section] = []
    for section in _merge_empty_sections(sections):
        if small and max(len(section.text), sum(len(each.text) for each in small)) >= _SMALL_SECTION_CHARS:
            yield small
            small = []
        small.append(section)
    yield small


def _merge_empty_sections(sections: list[_Section]) -> Iterator[_Section]:
    """Move a heading that has no text of its own, or the front matter, into the first section under it."""
    pending = sections[0]
    for section in sections[1:]:
        is_inside = section.headings[: len(pending.headings)] == pending.headings
        if is_inside and pending.is_empty:
            pending = replace(section, start_line=pending.start_line, lines=pending.lines + section.lines)
        else:
            yield pending
            pending = section
    yield pending


def _chunks(group: list[_Section]) -> Iterator[Chunk]:
    source = "\n".join(section.text for section in group).encode(errors="replace")
    for chunk in to_chunks(source, split_text(source, (0, len(source))), group[0].start_line):
        breadcrumbs = [
            section.headings
            for section in group
            if section.start_line <= chunk.end_line and chunk.start_line < section.start_line + len(section.lines)
        ]
        yield chunk._replace(title=_title(breadcrumbs), mentions=tuple(code_mentions(chunk.text)))


def _title(breadcrumbs: list[tuple[str, ...]]) -> str:
    """Name the headings that all of a chunk lies under, and then each section in it: `Guide > Setup | Migrations`."""
    headings = []
    for level in zip(*breadcrumbs, strict=False):
        headings.append(" | ".join(dict.fromkeys(level)))
        if len(set(level)) > 1:
            break
    return " > ".join(heading for heading, _ in groupby(headings))


def _decision(path: str, text: str, sections: list[_Section]) -> Iterator[Symbol]:
    if _ADR_PATH.search(path) and text.strip():
        title = next((section.headings[0] for section in sections if section.headings), path.rpartition("/")[2])
        status = _STATUS.search(text)
        summary = f"{title} ({status[1].lower()})" if status else title
        yield Symbol("ADR", title, "", 1, text.count("\n") + 1, summary, digest(text.encode(errors="replace")))


def _concepts(section: _Section) -> Iterator[Symbol]:
    """Yield a concept for a heading in a glossary, and for each bold term that opens its own definition."""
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
