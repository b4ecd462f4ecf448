"""The terms under which a commit is indexed. Any other node has none of them."""

from collections.abc import Sequence

from teamgraph_memory.index.terms import term_id, terms
from teamgraph_memory.store.port import Node

SHORT_HASH_CHARS = 7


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
    """Return the terms that match exactly or not at all: a commit's hash, pull request, issues and changed symbols."""
    props = node.props
    if props["kind"] != "commit":
        return []
    references = [props["hash"][:SHORT_HASH_CHARS], *(props.get("issues") or ())]
    if number := props.get("pull_request"):
        references.append(f"#{number}")
    symbols = (each.partition(":") for each in props.get("symbols") or ())
    return [*map(reference_key, references), *(symbol_key(props["files"][int(at)], name) for at, _, name in symbols)]


def reference_key(reference: str) -> int:
    """Return the term of an abbreviated hash, or of a number such as `#12` or `PROJ-9`."""
    return term_id(reference.casefold())


def symbol_key(path: str, name: str) -> int:
    return term_id(f"{path}#{name}")
