"""Checks the `file:line` citations of an answer."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import NamedTuple

from teamgraph_core.errors import TeamgraphError
from teamgraph_experts.files.view import FileView, digest, split_lines

# Brackets can be part of a path, as in `app/(shop)/[id].ts`, but not where they join the halves of a Markdown link.
_PATH = r"(?:(?!\]\()[\w./@+()\[\]$-]){1,300}"
_SPAN = r"L?(\d{1,9})(?:[-–]L?(\d{1,9}))?"
# A number after a comma is a further line only if a bracket or a backtick ends the list.
_LINES = rf"(?::|#(?=L))(?P<spans>{_SPAN}(?:(?:, ?{_SPAN})+(?=[)\]`]))?)"


class CheckedAnswer(NamedTuple):
    text: str
    """The answer, with full paths in good citations and a mark in place of bad ones."""
    citations: list[str]
    sources: dict[str, str]
    """The cited files, with their digests."""
    problems: list[str]


def check(answer: str, view: FileView, changed: Collection[str]) -> CheckedAnswer:
    """Check an answer's citations. A file in `changed` differs from what the expert remembers, so it must be reread."""
    citations, sources, problems = [], {}, []
    suffixes = {PurePosixPath(path).suffix for path in view.all_files} - {""}

    def rewrite(match: re.Match[str]) -> str:
        prefix, path = _resolve(match["path"], view)
        if path not in view.files and not _looks_like_a_file(path, suffixes):
            return match[0]
        spans = re.findall(_SPAN, match["spans"])
        return prefix + ", ".join(cite(path, int(first), int(last or first)) for first, last in spans)

    def reject(citation: str, problem: str) -> str:
        problems.append(f"{citation}: {problem}")
        return "[citation removed]"

    def cite(path: str, first: int, last: int) -> str:
        citation = f"{path}:{first}" if first == last else f"{path}:{first}-{last}"
        try:
            text = view.text(path)
        except TeamgraphError:
            return reject(citation, "there is no such file")
        line_count = len(split_lines(text))
        if not 1 <= first <= last <= line_count:
            return reject(citation, f"the file has lines 1 to {line_count}")
        if path in changed and path not in view.opened and path not in view.seen:
            return reject(citation, "the file has changed since your earlier finding, and you have not read it again")
        citations.append(citation)
        sources[path] = view.opened.get(path) or digest(text)
        return citation

    # A real file is recognised whatever its name holds, spaces included.
    paths = "|".join([*(rf"[(\[]*{re.escape(path)}" for path in view.files if path in answer), _PATH])
    text = re.sub(rf"(?<![\w./@+\[\]-])(?P<path>{paths}){_LINES}", rewrite, answer)
    return CheckedAnswer(text, list(dict.fromkeys(citations)), sources, list(dict.fromkeys(problems)))


def _resolve(written: str, view: FileView) -> tuple[str, str]:
    """Split off leading punctuation, and complete a name in which only one file's path ends."""
    for start in range(len(written) - len(written.lstrip("([_")) + 1):
        prefix, path = written[:start], written[start:].removeprefix("./")
        if path in view.files:
            return prefix, path
        endings = [file for file in view.files if file.endswith(f"/{path}")]
        if len(endings) == 1 and "." in path:
            return prefix, endings[0]
    return prefix, path


def _looks_like_a_file(path: str, suffixes: Collection[str]) -> bool:
    """Tell `src/gone.py:3` from `localhost:8080`, `https://example.com:443` and `12:30`."""
    suffix = PurePosixPath(path).suffix
    return not path.startswith("//") and (suffix in suffixes or ("/" in path and suffix[1:].isalpha()))
