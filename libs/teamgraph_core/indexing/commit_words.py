"""Reduces the lines that a commit added to their words, by which search finds the commit behind a piece of code."""

import re

from teamgraph_core.indexing.commit_symbols import path_in_header
from teamgraph_core.indexing.limits import MAX_ADDED_CHARS_PER_COMMIT, MAX_ADDED_CHARS_PER_FILE
from teamgraph_core.redaction import REDACTED, redact

# Every line of a hunk starts with a sign, so none can pass for one of these.
_COMMIT = re.compile(r"^([0-9a-f]{40,64})$", re.MULTILINE)
_FILE_HEADER = "\ndiff "
_NEW_PATH = re.compile(r"\n\+\+\+ (\"?b/.+)(?=\n@@ )")
_ADDED_LINE = re.compile(r"\n\+[ \t]*(.+)")
_WORD = re.compile(r"\b(?:[^\W\d]\w{2,39}|\d{3})\b")
_MIN_CHARS = 100
_CONTEXT_CHARS = 200
"""Redaction reads this far past the cut, so that it knows a secret that starts before it."""


def added_words(patches: str) -> dict[str, dict[str, str]]:
    """Return the distinct words of the first added lines, by commit and path, given what `git diff-tree -p` prints."""
    _, *parts = _COMMIT.split(patches)
    found = {}
    for commit, patch in zip(parts[::2], parts[1::2], strict=True):
        headers = filter(None, map(_NEW_PATH.search, patch.split(_FILE_HEADER)))
        files = {path_in_header(header[1]): header.string[header.end() :] for header in headers}
        limit = min(MAX_ADDED_CHARS_PER_FILE, MAX_ADDED_CHARS_PER_COMMIT // (len(files) or 1))
        if limit >= _MIN_CHARS:
            found[commit] = {path: _words(hunks, limit) for path, hunks in files.items()}
    return found


def _words(hunks: str, limit: int) -> str:
    added = "\n".join(_ADDED_LINE.findall(hunks))[: limit + _CONTEXT_CHARS]
    text = redact(added).replace(REDACTED, " " * len(REDACTED))[:limit]
    return " ".join(sorted(set(_WORD.findall(text))))
