"""The edges from a commit to the files that it changed."""

from teamgraph_memory.code.outlines import TRACKED, Place
from teamgraph_memory.store.port import Edge, Node

CHANGED = "CHANGED"

_MAX_EDGES = 50
"""A commit of more files says little about any one of them."""


def changed_edges(project: str, node: Node) -> list[Edge]:
    """Return a commit's edges. The store drops those to files that are not indexed."""
    files = dict.fromkeys(node.props.get("files", ()))
    if "kind" not in node.props or len(files) > _MAX_EDGES:
        return []
    return [Edge(node.id, CHANGED, Place(project, TRACKED, path).file_id) for path in files]
