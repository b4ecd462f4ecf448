"""Reads the files that `rules import` is given, or that it finds."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from teamgraph_cli.rules.instruction_files import InstructionReader, find_files, read_text
from teamgraph_cli.rules.review_comments import read_comments
from teamgraph_contracts.operations.rules import MAX_IMPORTED_RULES, MAX_REVIEW_COMMENTS, ReviewComment, WrittenRule
from teamgraph_core.errors import NotFound, TooLarge

_JSON_START = re.compile(r'\s*(?:\[\s*)*(?:\{\s*"|\]\s*$)')


@dataclass
class Sources:
    files: int
    rules: list[WrittenRule] = field(default_factory=list)
    comments: list[ReviewComment] = field(default_factory=list)
    has_reviews: bool = False
    notices: list[str] = field(default_factory=list)


def read_sources(root: Path, given: Sequence[Path]) -> Sources:
    """Read the given files, or without any the repository's instruction files. Raises Invalid, NotFound or TooLarge."""
    files = [file for path in given or [root] for file in _files_at(root, Path(os.path.normpath(path.absolute())))]
    reader = InstructionReader(root)
    sources = Sources(len(files), notices=reader.notices)
    for file in files:
        text = read_text(file)
        if _holds_reviews(file, text):
            sources.has_reviews = True
            sources.comments += read_comments(str(file), text)
        else:
            sources.rules += reader.rules(file, text)
    if not (sources.rules or sources.comments):
        sources.notices.append("Only English is recognised, and text in tables and code blocks is left out.")
    if len(sources.rules) > MAX_IMPORTED_RULES:
        raise TooLarge(
            f"There are {len(sources.rules):,} rules, and the limit is {MAX_IMPORTED_RULES:,}. Name fewer files."
        )
    sources.comments = sorted(dict.fromkeys(sources.comments), key=_pull_request_number)
    if len(sources.comments) > MAX_REVIEW_COMMENTS:
        sources.notices.append(
            f"Of {len(sources.comments):,} comments, the newest {MAX_REVIEW_COMMENTS:,} are compared."
        )
        del sources.comments[:-MAX_REVIEW_COMMENTS]
    return sources


def _holds_reviews(file: Path, text: str) -> bool:
    # Some teams write their `.cursorrules` as JSON.
    is_json = file.suffix.lower() in (".json", ".jsonl", ".ndjson") or bool(_JSON_START.match(text))
    return is_json and file.name != ".cursorrules"


def _files_at(root: Path, path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if found := [file for file in find_files(root) if file.is_relative_to(path)]:
        return found
    raise NotFound(
        f"{path} has no AGENTS.md, CLAUDE.md or GEMINI.md, and no rules of Cursor, Claude Code or Copilot. "
        "Name a file to import."
    )


def _pull_request_number(comment: ReviewComment) -> tuple[int, str]:
    """Return a key by which `#9` comes before `#10`."""
    return len(comment.pull_request), comment.pull_request
