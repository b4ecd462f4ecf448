"""The text of a node that is matched by keyword, and the text that is embedded."""

import re
from typing import NamedTuple, get_args

from teamgraph_contracts.operations.search import Kind
from teamgraph_embeddings.port import Embedder
from teamgraph_embeddings.settings import DISTILLED_SUFFIX
from teamgraph_memory.index.terms import split_words, terms
from teamgraph_memory.store.port import Node

KINDS: tuple[Kind, ...] = get_args(Kind)
FILE_KINDS: tuple[Kind, ...] = ("code", "doc")
FILE_MODEL_KINDS: tuple[Kind, ...] = (*FILE_KINDS, "commit")
"""The kinds that come by the thousand, and so are embedded by the model for files, which is the quicker."""
MAX_TEXT_CHARS = 12_000
"""A longer text is cut before it is embedded, and before its digest is taken."""

_CODE_MODEL = re.compile(r"^voyage:|(?<![a-z])code", re.IGNORECASE)
# In an average of words, a chunk's path and title would be lost among its text unless they were repeated.
_EXTRA_HEADINGS = 4
_MIN_QUERY_WORDS = 5


class EmbeddingModels(NamedTuple):
    """The names of the two vector spaces, which may be the same. Both are empty when there is no embedder."""

    notes: str = ""
    """The model for notes, knowledge and turns."""
    files: str = ""

    @classmethod
    def of(cls, embedder: Embedder | None) -> "EmbeddingModels":
        return cls(embedder.model, embedder.for_files.model) if embedder else cls()

    def for_kind(self, kind: str) -> str:
        return self.files if kind in FILE_MODEL_KINDS else self.notes


def is_searchable(node: Node) -> bool:
    return node.props.get("kind") in KINDS and bool(node.props.get("text"))


def keyword_terms(node: Node) -> list[int]:
    """Return the terms of a node's text, title, path, defined symbols and tags. A commit's are indexed apart."""
    props = node.props
    if props["kind"] == "commit":
        return []
    described = [props.get("title"), props.get("path"), *(props.get("symbols") or ()), *(props.get("tags") or ())]
    return terms("\n".join([*filter(None, described), props["text"]]))


def embedded_text(node: Node) -> str:
    props = node.props
    parts = [props.get("path"), props.get("title"), props.get("merge_title"), props["text"]]
    return "\n".join(filter(None, parts))[:MAX_TEXT_CHARS]


def document_input(model: str, node: Node) -> str:
    """Return the text that a chunk, note, turn or commit is embedded as."""
    text = embedded_text(node)
    if model.endswith(DISTILLED_SUFFIX):
        heading = filter(None, [node.props.get("path"), node.props.get("title")])
        return _as_prose("\n".join([*heading] * _EXTRA_HEADINGS + [text]))
    return _as_prose(text) if node.props["kind"] == "code" and not _CODE_MODEL.search(model) else text


def query_input(model: str, text: str) -> str:
    """Return the text that a query is embedded as, to be compared with chunks of files.

    A distilled model averages its words, so a long report would come close to every file. It gets only the first
    line, or as many lines as make a few words.
    """
    if not model.endswith(DISTILLED_SUFFIX):
        return text
    opening: list[str] = []
    for line in text.splitlines():
        opening += split_words(line).split()
        if len(opening) >= _MIN_QUERY_WORDS:
            break
    return " ".join(opening) or text


def _as_prose(text: str) -> str:
    """Split identifiers and drop punctuation for a model of prose: it knows `rate limit`, but not `rateLimit(`."""
    return split_words(text)[:MAX_TEXT_CHARS] or text[:MAX_TEXT_CHARS]
