"""What the index holds of a commit. Any other node has none of these terms."""

import re
from collections.abc import Iterable, Sequence

from teamgraph_memory.index.terms import term_id, terms
from teamgraph_memory.store.port import Node

SHORT_HASH_CHARS = 7
LENGTH_TERM = 0
"""Its frequency in a file is the number of words that the commit added there."""

_CHORE = re.compile(
    r"^(?:docs?|refactor|style|chore|tests?|ci)\b|\b(?:typos?|docstrings?|docs|documentation|lint|pep ?8)\b",
    re.IGNORECASE,
)
_SUBJECT_LABELS = re.compile(r"^\S+: |\(#\d+\)$")


def is_chore(node: Node) -> bool:
    return node.props.get("kind") == "commit" and bool(_CHORE.search(node.props.get("title", "")))


def message_terms(node: Node) -> list[int]:
    """Return the terms of a commit's message, in which the subject counts twice, its pull request's title and author.

    No path is among them, since a reader of the commit may be denied some of its files.
    """
    if node.props["kind"] != "commit":
        return []
    return terms("\n".join(filter(None, map(node.props.get, ("title", "merge_title", "text", "author")))))


def changed_paths(node: Node) -> Sequence[str]:
    return (node.props.get("files") or ()) if node.props["kind"] == "commit" else ()


def commit_keys(node: Node) -> list[int]:
    """Return the terms that match exactly or not at all: a commit's hash, subject, numbers and changed symbols."""
    props = node.props
    if props["kind"] != "commit":
        return []
    references = [props["hash"][:SHORT_HASH_CHARS], *(props.get("issues") or ())]
    if number := props.get("pull_request"):
        references.append(f"#{number}")
    symbols = (each.partition(":") for each in props.get("symbols") or ())
    return [
        *map(reference_key, references),
        subject_key(props.get("title", "")),
        *(symbol_key(props["files"][int(at)], name) for at, _, name in symbols),
    ]


def added_terms(node: Node) -> list[int]:
    """Return a term for each word that a commit added to each file, and as many times that file's `LENGTH_TERM`."""
    if node.props["kind"] != "commit":
        return []
    found = []
    for position, _, words in (each.partition(":") for each in node.props.get("words") or ()):
        distinct = set(terms(words))
        found += in_file(node.props["files"][int(position)], [*distinct, *[LENGTH_TERM] * len(distinct)])
    return found


def in_file(path: str, word_terms: Iterable[int]) -> list[int]:
    """Tie terms to a file, so that only a reader of that file can match them."""
    path_term = term_id(path)
    return [term ^ path_term for term in word_terms]


def reference_key(reference: str) -> int:
    """Return the term of an abbreviated hash, or of a number such as `#12` or `PROJ-9`."""
    return term_id(reference.casefold())


def subject_key(subject: str) -> int:
    """Return one term for a whole subject, whatever its case and punctuation, its `fix:` and its `(#12)`."""
    return term_id(" ".join(re.findall(r"\w+", _SUBJECT_LABELS.sub("", subject).casefold())))


def symbol_key(path: str, name: str) -> int:
    return term_id(f"{path}#{name}")
