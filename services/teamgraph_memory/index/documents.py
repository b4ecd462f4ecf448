"""What of a node is matched by keyword, and what is embedded."""

import hashlib
from datetime import datetime
from typing import get_args

from teamgraph_contracts.operations.search import Kind
from teamgraph_contracts.operations.vectors import MAX_TEXT_CHARS
from teamgraph_memory.index.terms import terms
from teamgraph_memory.store.port import Node

KINDS: tuple[Kind, ...] = get_args(Kind)
FILE_KINDS: tuple[Kind, ...] = ("code", "doc")


def is_searchable(node: Node) -> bool:
    return node.props.get("kind") in KINDS and bool(node.props.get("text"))


def keyword_terms(node: Node) -> list[str]:
    """The text, and the words that describe it: where it lies, what it defines, when it was said."""
    props = node.props
    described = [props.get("title"), props.get("path"), *(props.get("symbols") or ()), *(props.get("tags") or ())]
    if props["kind"] == "conversation" and props.get("time"):
        said = datetime.fromisoformat(props["time"])
        described.append(f"{said.day} {said:%B %Y}")
    return terms("\n".join([*filter(None, described), props["text"]]))


def embedded_text(node: Node) -> str:
    props = node.props
    return "\n".join(filter(None, [props.get("path"), props.get("title"), props["text"]]))[:MAX_TEXT_CHARS]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
