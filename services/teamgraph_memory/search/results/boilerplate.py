"""Finds the lines of a chunk that tell a reader nothing: imports, licences and other headers."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

_IMPORT = re.compile(
    r"""\s*(?:import[\s({"']|from\s+\S+\s+import\b|export\s+(?:type\s+)?[{*]|(?:pub(?:\(\w+\))?\s+)?use\s+[\w\\{:]
    |(?:global\s+)?using\s+[\w.\s=]+;|extern\s+crate\s|\#\s*include\b|@import\s|require(?:_relative|_once)?[\s(]
    |(?:const|let|var)\s.*=\s*require\(|(?:const|let|var)\s*\{\s*$|package\s+[\w.]+;?\s*$|namespace\s+[\w.\\]+;?\s*$
    |["']use\ \w+["']|<\?php|declare\(strict|if\ (?:typing\.|t\.)?TYPE_CHECKING:|__all__\b)""",
    re.VERBOSE,
)
# What is left of an import block that a chunk starts inside: listed names, Go's quoted paths, and the closing line.
_IMPORT_REMNANT = re.compile(r"""\s*(?:(?:[\w$]+(?: [\w$]+)*,\s*)+|(?:[\w.]+ )?"[\w./-]+"|\} (?:from |= require).*)""")
_LINE_COMMENT = re.compile(r"\s*(?://|#(?!\s*define\b)|--\s|\*(?:\s|$))")
_BLOCK_COMMENTS = {"/*": "*/", "<!--": "-->", '"""': '"""', "'''": "'''"}
_NOTICE = re.compile(
    r"copyright (?:\(c\)|©|\d)|©|SPDX-License|licensed under|all rights reserved|permission is hereby granted"
    r"|provided \W?as is|do not (?:edit|modify)|auto-?generated|(?:file|code) (?:\w+ ){0,2}generated",
    re.IGNORECASE,
)
_LICENCE_FILE = re.compile(r"(?:^|/)(?:(?:UN)?LICEN[CS]E|COPYING|NOTICE)(?:-[\w.]+)?(?:\.(?:md|txt|rst))?$", re.I)
_WORD = re.compile(r"\w")


def is_licence(path: str) -> bool:
    return bool(_LICENCE_FILE.search(path))


def import_lines(lines: Sequence[str]) -> set[int]:
    """Return the indexes of the lines of import statements, which may span several."""
    found = set()
    depth = 0
    is_leading = True
    for index, line in enumerate(lines):
        if depth > 0 or _IMPORT.match(line):
            depth += sum(map(line.count, "({[")) - sum(map(line.count, ")}]"))
            found.add(index)
        elif is_leading and _IMPORT_REMNANT.fullmatch(line):
            found.add(index)
        elif line.strip():
            is_leading = False
    return found


def code_lines(lines: Sequence[str]) -> list[int]:
    """Return the indexes of the lines that are no import, comment or mere punctuation."""
    skipped = import_lines(lines).union(_comments(lines))
    return [index for index, line in enumerate(lines) if index not in skipped and _WORD.search(line)]


def prose_lines(lines: Sequence[str]) -> list[int]:
    """Return the indexes of a document's lines that are no import and in no licence or generator's notice."""
    skipped = import_lines(lines)
    for _, group in groupby(range(len(lines)), key=lambda index: bool(lines[index].strip())):
        paragraph = list(group)
        if any(_NOTICE.search(lines[index]) for index in paragraph):
            skipped.update(paragraph)
    return [index for index, line in enumerate(lines) if index not in skipped and _WORD.search(line)]


def _comments(lines: Sequence[str]) -> Iterator[int]:
    before, closed, _ = "\n".join(lines).partition("*/")
    starts_in_comment = bool(closed) and "/*" not in before and before.endswith((" ", "\n", "*"))
    closer = "*/" if starts_in_comment else ""
    for index, line in enumerate(lines):
        rest = line.strip()
        if not closer and (opener := next(filter(rest.startswith, _BLOCK_COMMENTS), "")):
            closer, rest = _BLOCK_COMMENTS[opener], rest.removeprefix(opener)
        if closer or _LINE_COMMENT.match(line):
            yield index
        if closer and closer in rest:
            closer = ""
