"""Parses text with ast-grep, and reads its nodes."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_WORD = re.compile(r"\w+")
_BODY_KINDS = ("block", "body", "body_statement", "compound_statement", "declaration_list", "enumerator_list")
_MAX_SIGNATURE_TOKENS = 200


def parse(text: str, grammar: str) -> "SgNode":
    """Return the root of the text's tree. The grammar must be one of `languages`."""
    from ast_grep_py import SgRoot  # Late, because loading its grammars would slow every other check.

    return SgRoot(text.encode(errors="replace").decode(), grammar).root()


def words_of(text: str) -> frozenset[str]:
    """Return the words of a text, by which a check tells that it need not be parsed."""
    return frozenset(_WORD.findall(text))


def first_line(node: "SgNode") -> int:
    return node.range().start.line + 1


def descendants(root: "SgNode") -> Iterator["SgNode"]:
    """Yield the root and every node below it, each before its children."""
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children())


def texts_of(root: "SgNode", kinds: frozenset[str]) -> set[str]:
    return {node.text() for node in root.find_all(any=[{"kind": kind} for kind in kinds])}


def signature(node: "SgNode") -> str:
    """Return a node's source without comments and bodies, so that an edit to those leaves it the same."""
    return " ".join(islice(_signature_tokens(node), _MAX_SIGNATURE_TOKENS))


def _signature_tokens(root: "SgNode") -> Iterator[str]:
    pending = [root]
    while pending:
        node = pending.pop()
        kind = node.kind()
        # The children of a string or a comment need not cover its text.
        if node.is_leaf() or "string" in kind or "comment" in kind:
            yield node.text()
        else:
            pending += (child for child in reversed(node.children()) if not _is_comment_or_body(child.kind()))


def _is_comment_or_body(kind: str) -> bool:
    return "comment" in kind or kind.endswith(_BODY_KINDS)
