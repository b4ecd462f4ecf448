"""Finds where the lines that an edit adds may come from, because an agent moves code in two edits.

If the code has already left a file, that file's change since HEAD pays for it. If it has yet to leave, it cannot be
told from a copy, so it is given the benefit of the doubt. The check at a stop and the gate see which it was.
"""

import os
from collections.abc import Iterator
from itertools import groupby

from teamgraph_core.indexing.skipping import is_secret
from teamgraph_core.workspace.git import GitFailed, run_git
from teamgraph_hook.guard.edits import decode, read_text
from teamgraph_hook.guard.endpoints import Edit

_GIT_TIMEOUT_S = 1.0
_MAX_SEARCHED_LINES = 30
_MAX_SOURCES = 8
_MAX_SOURCE_CHARS = 200_000
_BLOCK_LINES = 3
_MIN_LONE_LINE_CHARS = 40
_MAX_SEARCHED_CHARS = 500


def as_moves(root: str, edits: list[Edit], paths: set[str]) -> list[Edit] | None:
    """Restate the edits of these paths as changes since HEAD, with the removals that would make them moves.

    Return None if no source was found, or if git cannot tell in time.
    """
    suspects = [edit for edit in edits if edit["path"] in paths and edit["whole"]]
    added = [line for edit in suspects for line in _added_lines(edit)]
    try:
        sources = [path for path in _files_with(root, added) if not is_secret(path)][:_MAX_SOURCES]
        at_head = _texts_at_head(root, sources) if sources else {}
    except GitFailed:
        return None
    restated = []
    for edit in edits:
        old = at_head.pop(edit["path"], None)
        restated.append(edit if old is None or not edit["whole"] else Edit(**{**edit, "old_text": old}))
    blocks = list(_blocks(added))
    for path, old in at_head.items():
        new = "" if any(block in _outline(old) for block in blocks) else read_text(os.path.join(root, path))
        if new is not None and new != old and len(new) <= _MAX_SOURCE_CHARS:
            restated.append(Edit(path=path, old_text=old, new_text=new, whole=True))
    return restated if restated != edits else None


def _added_lines(edit: Edit) -> list[str]:
    """Return the stripped lines of the new text, with those that the old text has blanked out."""
    old = set(map(str.strip, edit["old_text"].split("\n")))
    return ["" if line in old else line for line in map(str.strip, f"{edit['new_text']}\n".split("\n"))]


def _blocks(added: list[str]) -> Iterator[str]:
    """Yield the runs of lines that are unlikely to be written twice by chance, as `_outline` would give them."""
    for paragraph in (list(lines) for has_text, lines in groupby(added, bool) if has_text):
        if len(paragraph) > 1 or len(paragraph[0]) >= _MIN_LONE_LINE_CHARS:
            for start in range(max(1, len(paragraph) - _BLOCK_LINES + 1)):
                yield "\n".join(["", *paragraph[start : start + _BLOCK_LINES], ""])


def _outline(text: str) -> str:
    return "\n".join(["", *map(str.strip, text.split("\n")), ""])


def _files_with(root: str, lines: list[str]) -> list[str]:
    """List the files of HEAD that hold the longest of these lines, those with the most first."""
    usable = {line for line in lines if 0 < len(line) <= _MAX_SEARCHED_CHARS}
    if not (longest := sorted(usable, key=lambda line: (-len(line), line))[:_MAX_SEARCHED_LINES]):
        return []
    search = ("grep", "--no-color", "-z", "-I", "-F", "-o", "-f", "-", "HEAD")
    settings = ("-c", "grep.lineNumber=false", "-c", "grep.column=false", "-c", "submodule.recurse=false")
    found = run_git(root, *settings, *search, stdin="\n".join(longest).encode(), timeout_s=_GIT_TIMEOUT_S)
    scores: dict[str, int] = {}
    for row in dict.fromkeys(os.fsdecode(found).split("\n")):
        name, separator, match = row.partition("\0")
        if separator and name.isprintable():
            path = name.removeprefix("HEAD:")
            scores[path] = scores.get(path, 0) + len(match)
    return sorted(scores, key=lambda path: (-scores[path], -_changed_at(os.path.join(root, path))))


def _changed_at(file: str) -> float:
    return os.path.getmtime(file) if os.path.exists(file) else float("inf")


def _texts_at_head(root: str, paths: list[str]) -> dict[str, str]:
    names = "".join(f"HEAD:./{path}\n" for path in paths).encode()
    rest, texts = run_git(root, "cat-file", "--batch", stdin=names, timeout_s=_GIT_TIMEOUT_S), {}
    for path in paths:
        header, _, rest = rest.partition(b"\n")
        if not header.endswith(b" missing"):
            size = int(header.split()[-1])
            if size <= _MAX_SOURCE_CHARS and (text := decode(rest[:size])):
                texts[path] = text
            rest = rest[size + 1 :]
    return texts
