"""The string literals of code as search terms, so that a pasted error finds the line that raises it."""

import re
import zlib
from collections.abc import Iterator, Sequence

from teamgraph_memory.index.terms import words
from teamgraph_memory.store.port import Node

_LITERAL = re.compile(
    r'(?s:""".*?(?:"""|\Z))'  # A docstring, which is skipped.
    r'|"((?:[^"\\\n]|\\.)*)"'
    r"|(?<![\w&<]{2})'((?:[^'\\\n]|\\.)*)'"  # Not an apostrophe in a comment.
    r"|`([^`\n]*)`"
)
_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[-+#.\d]*[a-zA-Z]|[$#]?\{[^{}]*\}|\\.")
_PHRASE_WORDS = 3


def literal_terms(node: Node) -> list[int]:
    """Return a term for each trigram of words in a chunk's string literals, and for each literal of two words.

    No trigram spans a placeholder, since the message has something else in its place.
    """
    if node.props.get("kind") != "code":
        return []
    literals = ("".join(groups) for groups in _LITERAL.findall(node.props.get("text", "")))
    runs = (words(piece) for literal in literals if " " in literal for piece in _PLACEHOLDER.split(literal))
    return [term for run in runs if len(run) > 1 for term in phrase_terms(run, min(len(run), _PHRASE_WORDS))]


def phrase_terms(written: Sequence[str], length: int) -> Iterator[int]:
    """Yield a term for each n-gram of `length` words, exactly as they are written."""
    return (zlib.crc32(" ".join(written[at : at + length]).encode()) for at in range(len(written) - length + 1))
