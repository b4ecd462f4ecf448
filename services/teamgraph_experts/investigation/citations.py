"""Checking the `file:line` citations of an answer."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import NamedTuple

from teamgraph_core.errors import TeamgraphError
from teamgraph_experts.files.view import View, digest, lines_of

_PLACE = re.compile(
    r"(?<![\w./@+\[\]-])(?P<path>[\w./@+()\[\]$-]{1,300}):L?(?P<first>\d{1,9})(?:[-–]L?(?P<last>\d{1,9}))?"
)
_REMOVED = "[citation removed]"


class Checked(NamedTuple):
    text: str
    """The answer, with full paths in good citations and a mark in place of bad ones."""
    citations: list[str]
    sources: dict[str, str]
    """The cited files, with their digests."""
    problems: list[str]


def check(answer: str, view: View, changed: Collection[str]) -> Checked:
    """`changed` are files that differ from what the expert remembers, and so must be read before they are cited."""
    citations, sources, problems = [], {}, []
    suffixes = {PurePosixPath(path).suffix for path in view.every_file} - {""}

    def settle(match: re.Match[str]) -> str:
        lead, path = _resolve(match["path"], view)
        first, last = int(match["first"]), int(match["last"] or match["first"])
        if path not in view.files and not _looks_like_a_file(path, suffixes):
            return match[0]
        try:
            text = view.text(path)
        except TeamgraphError:
            problem = "there is no such file"
        else:
            is_unchecked = path in changed and path not in view.opened and path not in view.seen
            problem = _problem(len(lines_of(text)), first, last, is_unchecked)
        citation = f"{path}:{first}" if first == last else f"{path}:{first}-{last}"
        if problem:
            problems.append(f"{citation}: {problem}")
            return lead + _REMOVED
        citations.append(citation)
        sources[path] = view.opened.get(path) or digest(text)
        return lead + citation

    text = _PLACE.sub(settle, answer)
    return Checked(text, list(dict.fromkeys(citations)), sources, list(dict.fromkeys(problems)))


def _resolve(written: str, view: View) -> tuple[str, str]:
    """Split off the brackets that belong to the sentence, and complete a name that only one file ends in."""
    for start in range(len(written) - len(written.lstrip("([")) + 1):
        lead, path = written[:start], written[start:].removeprefix("./")
        if path in view.files:
            return lead, path
    endings = [file for file in view.files if file.endswith(f"/{path}")]
    return lead, endings[0] if len(endings) == 1 and "." in path else path


def _looks_like_a_file(path: str, suffixes: Collection[str]) -> bool:
    """Tells `src/gone.py:3` from `localhost:8080`, `https://example.com:443` and `12:30`."""
    suffix = PurePosixPath(path).suffix
    return not path.startswith("//") and (suffix in suffixes or ("/" in path and suffix[1:].isalpha()))


def _problem(line_count: int, first: int, last: int, is_unchecked: bool) -> str:
    if not 1 <= first <= last <= line_count:
        return f"the file has lines 1 to {line_count}"
    return "the file has changed since your earlier finding, and you have not read it again" if is_unchecked else ""
