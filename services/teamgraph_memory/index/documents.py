"""What of a node is matched by keyword, and what is embedded."""

import hashlib
import re
from typing import get_args

from teamgraph_contracts.operations.search import Kind
from teamgraph_contracts.operations.vectors import MAX_TEXT_CHARS
from teamgraph_memory.index.terms import spelled_out, terms, words
from teamgraph_memory.store.port import Node

KINDS: tuple[Kind, ...] = get_args(Kind)
FILE_KINDS: tuple[Kind, ...] = ("code", "doc")

_KNOWS_CODE = re.compile(r"^voyage:|(?<![a-z])code", re.IGNORECASE)
_ROLES = frozenset({"user", "assistant", "system", "developer", "tool", "human", "ai", "model", "agent"})
_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:19|20)\d\d"
    r"|weeks?|weekend|months?|years?|last (?:night|spring|summer|autumn|fall|winter))\b",
    re.IGNORECASE,
)


def is_searchable(node: Node) -> bool:
    return node.props.get("kind") in KINDS and bool(node.props.get("text"))


def keyword_terms(node: Node) -> list[int]:
    """The text, and the words that describe it: its title, where it lies, what it defines, its tags."""
    props = node.props
    described = [props.get("title"), props.get("path"), *(props.get("symbols") or ()), *(props.get("tags") or ())]
    return terms("\n".join([*filter(None, described), props["text"]]))


def embedded_text(node: Node) -> str:
    props = node.props
    return "\n".join(filter(None, [props.get("path"), props.get("title"), props["text"]]))[:MAX_TEXT_CHARS]


def as_read_by(model: str, node: Node) -> str:
    """A model of prose makes more of `rate limit` than of `rateLimit(`, and punctuation wastes its short input."""
    text = embedded_text(node)
    if node.props["kind"] != "code" or _KNOWS_CODE.search(model):
        return text
    return spelled_out(text)[:MAX_TEXT_CHARS] or text


def speaker_name(speaker: str) -> str:
    """The word by which a question would name the speaker. A role is no name: "user" is in many a query."""
    name = next(iter(words(speaker)), "").casefold()
    return "" if name in _ROLES else name


def tells_time(text: str) -> bool:
    return bool(_TIME.search(text))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
